from pathlib import Path

from keepcoding.execution.command_output import MAX_EVIDENCE_BYTES, clean_run_output, clean_text


def test_a_credential_is_masked_whole_even_where_another_is_a_part_of_it():
    variables = {"A_TOKEN": "open sesame", "B_TOKEN": "open sesame now"}
    assert clean_run_output(b"say open sesame now", variables, []) == "say [masked]"


def test_a_command_is_published_with_no_path_of_this_machine():
    assert clean_text("/srv/shop/run caf\udcff", [Path("/srv/shop")]) == "./run caf\\udcff"


def test_only_output_well_over_the_limit_is_cut_and_both_its_ends_are_kept():
    slightly_over = "........\n" * 120_000
    assert clean_run_output(slightly_over.encode(), {}, []) == slightly_over

    output, half = "".join(f"{number:.<59}\n" for number in range(20_000)), MAX_EVIDENCE_BYTES // 2
    gap = f"\n[about {len(output) - (1 << 20):,} bytes of output left out]\n"
    is_as_expected = clean_run_output(output.encode(), {}, []) == output[:half] + gap + output[-half:]
    assert is_as_expected  # pytest would take minutes to show the difference
