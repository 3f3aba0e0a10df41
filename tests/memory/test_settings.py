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


def graphstore(own=None, **given):
    ours = {PREFIX + name.upper(): value for name, value in (own or {}).items()}
    return MemorySettings.from_environment(
        ours | {f"GRAPHSTORE_{name}": value for name, value in given.items()}
    )


def test_graphstores_variables_are_read_with_its_defaults_except_for_the_address():
    chosen = graphstore(
        NEO4J_PASSWORD="pw", EMBEDDER_API_KEY="k", EMBEDDER_DIMENSION="512", ENTITY_RESOLUTION="Vector"
    )
    assert (chosen.database, chosen.url.get_secret_value()) == ("neo4j", "bolt://localhost:7687")
    assert (chosen.chosen_embedder, chosen.embedder_name) == ("openai", "text-embedding-3-small")
    assert (chosen.embedding_dimension, chosen.resolution, chosen.host) == (512, "vector", "127.0.0.1")

    own = {"embedding_url": "http://localhost:1/v1", "resolution": "LEXICAL"}
    chosen = graphstore(
        own, EMBEDDER_API_KEY="k", EMBEDDER_MODEL="m", ENTITY_RESOLUTION="lexical", SERVER_PORT="9"
    )
    assert (chosen.embedding_url.get_secret_value(), chosen.port) == (own["embedding_url"], 9)


@pytest.mark.parametrize(
    ("own", "name", "value", "cause"),
    [
        ({"url": "postgresql:///x"}, "NEO4J_URI", "bolt://hunter2", f"conflicts with {PREFIX}URL"),
        ({"url": "sqlite:///x.db"}, "NEO4J_PASSWORD", "hunter2", "not a bolt://"),
        ({"url": "bolt://me:other@db"}, "NEO4J_PASSWORD", "hunter2", "the one in the URL"),
        ({"port": "1"}, "SERVER_PORT", "2", "conflicts"),
        ({}, "NEO4J_URI", "bolt://me:hunter2/x@db", "percent-encode"),
        ({}, "SERVER_PORT", "hunter2", "integer"),
        ({}, "NEO4J_URL", "bolt://hunter2", "Did you mean `GRAPHSTORE_NEO4J_URI`"),
    ],
)
def test_a_conflict_or_a_mistake_in_graphstores_variables_is_named(own, name, value, cause):
    with pytest.raises(RefusedError, match=f"GRAPHSTORE_{name}.*{cause}") as raised:
        graphstore(own, **{name: value})
    assert "hunter2" not in str(raised.value.as_json())
