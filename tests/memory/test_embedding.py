import shutil
import sys

import pytest

from keepcoding.domain.errors import OperationalError, PrerequisiteError
from keepcoding.memory import vector_index
from keepcoding.memory.inputs import NodeQuery, SearchQuery
from keepcoding.memory.records import ExternalRecord
from keepcoding.memory.settings import LOCAL_MODEL
from tests.memory.sayings import SECRET, fact, held, note, search, tell, texts


def test_meaning_finds_what_keywords_cannot(memories, with_embedder):
    memory = memories(**with_embedder)
    note(memory, "red car")
    note(memory, "green tea")
    found = search(memory, "automobile")
    assert (found.mode, [hit.text for hit in found.hits], found.notes) == ("hybrid", ["red car"], [])


def test_the_nearest_text_is_found_among_more_than_the_shortlist_holds(embedded, with_embedder):
    memory = embedded(**with_embedder)
    note(memory, "Stock", facts=[fact("Shelf", "holds", f"item{number}") for number in range(700)])
    tell(memory, "car", "is", "car")
    memory.retry()
    assert texts(memory, "automobile", k=1, kinds=["fact"]) == ["car is car"]


def test_texts_are_sent_in_batches_once_and_without_secrets(embedded, with_embedder, endpoint):
    memory = embedded(**with_embedder)
    note(memory, "Stock", facts=[fact("Shelf", "holds", f"item {number}") for number in range(100)])
    for _ in range(2):
        search(memory, f"stock {SECRET}")
    sent = [text for batch in endpoint.embeddings for text in batch]
    assert len(sent) == len(set(sent)) and len(endpoint.embeddings) == 4
    assert "stock [masked]" in sent


@pytest.mark.parametrize(("limit", "status"), [(32, 413), (10, 400), (1, 422), (10, None)])
def test_an_endpoint_with_a_batch_limit_works_and_its_limit_is_learned_once(
    embedded, with_embedder, endpoint, limit, status
):
    endpoint.max_batch, endpoint.over_limit = limit, status
    memory = embedded(**with_embedder)
    stock = [fact("Shelf", "holds", f"item {number}") for number in range(70)]
    assert note(memory, "Stock", facts=[*stock, fact("car", "is", "car")]).notes == []
    assert texts(memory, "automobile", k=1) == ["car is car"]
    too_large = [len(batch) for batch in endpoint.embeddings if len(batch) > limit]
    assert len(too_large) == len(set(too_large))


@pytest.mark.parametrize(
    "fault",
    [400, 500, {"data": []}, {"data": [{"index": 0, "embedding": ["x"]}]}, {"data": [{"embedding": []}]}],
)
def test_a_failing_embedder_loses_nothing_and_the_work_can_be_retried(
    memories, with_embedder, endpoint, fault
):
    memory = memories(**with_embedder)
    endpoint.embedding_fault = fault
    assert "keyword only" in note(memory, "red car", facts=[]).notes[0]
    found = search(memory, "car")
    assert (found.mode, len(found.hits)) == ("keyword", 1)
    assert memory.retry().problems
    endpoint.embedding_fault = None
    assert memory.retry().embedded == 1
    assert texts(memory, "automobile") == ["red car"]


def test_a_backlog_is_worked_off_a_little_at_a_time(embedded, with_embedder):
    plain = embedded()
    note(plain, "Stock", facts=[fact("Shelf", "holds", f"item {number}") for number in range(299)])
    memory = embedded.again(plain, **with_embedder)
    assert search(memory, "shelf").notes[0].startswith("44 texts can be found by keyword only")
    assert search(memory, "shelf").notes == []


@pytest.mark.parametrize("change", ["name", "dimensions", "weights"])
def test_a_changed_model_is_detected_and_a_reindex_mends_it(memories, with_embedder, endpoint, change):
    first = memories(**with_embedder)
    note(first, "red car")
    endpoint.dimensions = 128 if change == "dimensions" else 256
    endpoint.salt = "new" if change == "weights" else ""
    name = "another" if change == "name" else with_embedder["embedding_model"]
    memory = memories.again(first, **{**with_embedder, "embedding_model": name, "timeout": 59})
    assert "memory reindex" in note(memory, "green tea", facts=[]).notes[0]
    found = search(memory, "car")
    assert (found.mode, len(found.hits)) == ("keyword", 1) and "memory reindex" in found.notes[0]
    assert memory.reindex().embedded == 2
    assert texts(memory, "automobile") == ["red car"]


def test_a_dimension_that_changes_under_a_running_server_is_detected(embedded, with_embedder, endpoint):
    memory = embedded(**with_embedder)
    note(memory, "red car")
    endpoint.dimensions = 128
    assert "256 dimensions" in search(memory, "automobile").notes[0]


def test_a_configured_dimension_is_asked_for_and_one_that_differs_is_named(embedded, with_embedder):
    shortened = embedded(**with_embedder, embedding_dimension=64)
    note(shortened, "red car")
    assert texts(shortened, "automobile") == ["red car"]
    memory = embedded(**with_embedder, embedding_dimension=1536)
    assert (
        "256 dimensions, but KEEP_CODING_MEMORY_EMBEDDING_DIMENSION is 1536"
        in note(memory, "tea", facts=[]).notes[0]
    )
    assert texts(memory, "tea") == ["tea"]


def test_a_reindex_keeps_the_old_vectors_until_the_new_model_works(embedded, with_embedder, endpoint):
    memory = embedded(**with_embedder)
    note(memory, "red car")
    endpoint.embedding_fault = 503
    with pytest.raises(OperationalError):
        memory.reindex()
    with pytest.raises(PrerequisiteError):
        embedded.again(memory).reindex()
    endpoint.embedding_fault = None
    assert memory.retry().embedded == 0


def test_records_are_found_by_meaning_and_embedded_once(embedded, with_embedder, endpoint):
    records = [ExternalRecord("decision", "d1", "buy a car", "project p", 0, 0)]
    for timeout in (58, 59):  # other settings, so no cache of this process helps
        memory = embedded(**with_embedder, timeout=timeout)
        assert [hit.id for hit in memory.search(SearchQuery(query="automobile"), records).hits] == ["d1"]
    assert sum(batch.count("buy a car") for batch in endpoint.embeddings) == 1
    endpoint.salt = "another model"
    memory = embedded(**with_embedder)
    assert [hit.id for hit in memory.search(SearchQuery(query="automobile"), records).hits] == ["d1"]
    assert (
        memory.retry(
            [ExternalRecord("decision", f"d{n}", f"choice {n}", "", 0, 0) for n in range(300)]
        ).embedded
        == 300
    )


def test_vector_resolution_joins_close_names_of_one_type_only(memories, with_embedder):
    memory = memories(**with_embedder, resolution="vector")
    tell(memory, "Alice", "works_at", "Postgres Inc", 2020)
    tell(memory, "Alice", "likes", "worker 1", 2020)
    assert tell(memory, "Alice", "works_at", "PostgreSQL Inc.", 2021).edges_invalidated == 0
    tell(memory, "Alice", "likes", "worker 2", 2021)
    tell(memory, "Inc Postgres", "likes", "worker 2", 2021)
    assert sorted(held(memory)) == ["Postgres Inc", "worker 1", "worker 2"]
    assert memory.state(NodeQuery(node="postgresql inc.")).node.id == "node-Thing|Postgres Inc"
    assert memory.state(NodeQuery(node="Inc Postgres")).node.type == "Person"


def test_vector_resolution_falls_back_to_spelling_when_the_embedder_fails(embedded, with_embedder, endpoint):
    endpoint.embedding_fault = 500
    reply = tell(embedded(**with_embedder, resolution="vector"), "Alice", "works_at", "Acme")
    assert reply.relationships_created == 1 and "spelling alone" in reply.notes[0]


@pytest.mark.parametrize(
    ("has_build", "advice"), [(True, "onnxruntime>="), (False, "Python 3.14 or earlier")]
)
def test_without_onnxruntime_the_advice_is_one_that_can_work(embedded, monkeypatch, has_build, advice):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.setattr(vector_index, "EXTRA_HAS_LOCAL_MODEL", has_build)
    assert advice in note(embedded(embedder="local"), "red car", facts=[]).notes[0]


def test_a_folder_without_a_model_is_reported_and_the_episode_is_kept(embedded, tmp_path):
    pytest.importorskip("onnxruntime")
    memory = embedded(embedder="local", embedding_model=tmp_path / "nothing")
    assert "has no tokenizer.json" in note(memory, "red car", facts=[]).notes[0]
    assert texts(memory, "car") == ["red car"]


def test_a_hub_that_refuses_is_asked_once_and_search_goes_on_by_keyword(embedded, endpoint, monkeypatch):
    pytest.importorskip("onnxruntime")
    asked = []
    monkeypatch.setattr("huggingface_hub.hf_hub_url", lambda *file: asked.append(file) or endpoint.url)
    memory = embedded(embedder="local", embedding_model="nobody/nothing")
    assert "could not be downloaded" in note(memory, "red car", facts=[]).notes[0]
    assert (texts(memory, "car"), len(asked)) == (["red car"], 1)


@pytest.mark.slow
def test_the_real_model_works_from_the_hub_and_from_a_folder(embedded, tmp_path):
    pytest.importorskip("onnxruntime")
    hub = pytest.importorskip("huggingface_hub")
    folder = tmp_path / "all-MiniLM-L6-v2"
    folder.mkdir()
    try:
        for name in ("tokenizer.json", "onnx/model.onnx"):
            shutil.copy(
                hub.try_to_load_from_cache(LOCAL_MODEL, name) or hub.hf_hub_download(LOCAL_MODEL, name),
                folder,
            )
    except OSError:
        pytest.skip(f"needs {LOCAL_MODEL} from the model hub")
    memory = embedded(embedder="auto")
    for content in ("The physician prescribed antibiotics.", "Invoices are rounded to whole cents."):
        note(memory, content)
    from_folder = embedded.again(memory, embedder="local", embedding_model=folder)
    assert texts(from_folder, "doctor gave medicine") == ["The physician prescribed antibiotics."]
