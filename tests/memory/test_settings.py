import pytest

from keepcoding.domain.errors import RefusedError
from keepcoding.memory.settings import PREFIX, MemorySettings


def settings(**given):
    return MemorySettings.from_environment({PREFIX + name.upper(): value for name, value in given.items()})


def test_every_problem_is_reported_at_once_and_no_value_is_repeated():
    with pytest.raises(RefusedError) as raised:
        settings(
            url="mysql://me:hunter2@db/x",
            namespace="a;hunter2",
            model_key="hunter2 hunter2",
            model_url="http://[hunter2",
            embeder="hunter2",
            embedder="openai",
            timeout="hunter2",
            exclusive="works_at,---",
        )
    places = [problem["place"].removeprefix(PREFIX) for problem in raised.value.details["problems"]]
    assert places == [
        *("EMBEDDING_MODEL", "EMBEDDING_URL", "EMBEDER", "EXCLUSIVE", "MODEL", "MODEL_KEY", "MODEL_URL"),
        *("NAMESPACE", "TIMEOUT", "URL"),
    ]
    assert f"Did you mean `{PREFIX}EMBEDDER`" in raised.value.message
    assert "hunter2" not in str(raised.value.as_json())


@pytest.mark.parametrize("given", [{"adjudicate": "yes"}, {"resolution": "vector", "embedder": "none"}])
def test_a_setting_that_needs_another_is_refused_without_it(given):
    with pytest.raises(RefusedError):
        settings(**given)


def test_case_spaces_and_empty_variables_are_forgiven():
    chosen = settings(
        embedder=" None ", namespace="Shop", model="", exclusive="worksAt, owned by,", token="s3cret"
    )
    assert (chosen.chosen_embedder, chosen.namespace, chosen.model) == ("none", "shop", None)
    assert chosen.exclusive == {"works_at", "owned_by"}
    assert settings(exclusive="none").exclusive == frozenset()
    assert "s3cret" not in repr(chosen)


def test_an_embedding_url_chooses_the_endpoint():
    assert settings(embedding_url="http://localhost:1/v1", embedding_model="m").chosen_embedder == "openai"
