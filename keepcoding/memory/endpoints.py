"""Create a client for an OpenAI-compatible endpoint, and describe its errors in one line."""

from typing import TYPE_CHECKING

from pydantic import SecretStr

from keepcoding.domain.errors import OperationalError
from keepcoding.domain.text import one_line
from keepcoding.memory.settings import MemorySettings

if TYPE_CHECKING:
    from openai import OpenAI


def client(url: SecretStr | None, key: SecretStr | None, settings: MemorySettings) -> "OpenAI":
    """Create a client that retries time-outs, 429 and 5xx. It never sends OPENAI_API_KEY, which is for one host."""
    from openai import OpenAI

    assert url, "the settings require a URL wherever a model is named"
    return OpenAI(
        base_url=url.get_secret_value(),
        api_key=key.get_secret_value() if key else "none",
        timeout=settings.timeout,
        max_retries=settings.retries,
    )


def may_be_too_large(error: Exception) -> bool:
    """Return whether a smaller batch might succeed. Some servers drop the texts over their limit with no error."""
    import openai

    if isinstance(error, openai.APIStatusError):
        return error.status_code in (400, 413, 422) or "batch" in error.message.lower()
    return isinstance(error, ValueError)


def failure(error: BaseException, role: str, settings: MemorySettings) -> OperationalError:
    """Describe an error. `role` is `model` or `embedding`, as in the names of the environment variables."""
    import openai

    while not isinstance(error, openai.APIError) and error.__cause__:
        error = error.__cause__
    if isinstance(error, openai.APITimeoutError):
        cause, check = f"did not answer within {settings.timeout:g} s", "timeout"
    elif isinstance(error, openai.APIConnectionError):
        cause, check = "could not be reached", f"{role}_url"
    elif isinstance(error, openai.APIStatusError):
        said = error.body.get("message", "") if isinstance(error.body, dict) else error.body or ""
        cause = f"answered {error.status_code} {one_line(settings.without_secrets(str(said)))}".rstrip(". ")
        check = f"{role}_key" if error.status_code in (401, 403) else f"{role}_url"
    else:
        cause = "gave an answer that could not be used"
        check = "model_format" if role == "model" else "embedding_url"
    return OperationalError(
        f"{role}-failed", f"The {role} endpoint {cause}.", f"Check {settings.variable_of(check)}."
    )
