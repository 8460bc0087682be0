import json
import shutil
from dataclasses import replace

import pytest

from corpora import demo
from sdr.acoustic.spec import RESTING, SMALL, TURBO, EncoderSpec
from sdr.common.runtime import BUNDLED
from sdr.model import HEAD, MANIFEST, Model, write_acoustic, write_manifest
from tests.support import run

RELEASED = Model(BUNDLED / "format-1")


def test_converted_encoders_keep_the_names_that_users_folders_have():
    assert RELEASED.encoder.file_name == "encoder-2e8bd78394c4.onnx"
    assert EncoderSpec(SMALL).file_name == "encoder-b646b1b5aa5f.onnx"


def test_a_folder_that_extends_the_released_default_still_opens(tmp_path):
    shutil.copy(BUNDLED / HEAD, tmp_path)
    manifest = {"format": 1, "encoder": "turbo", "pool_after": 4}
    (tmp_path / MANIFEST).write_text(json.dumps(manifest | {"beside": "encoder-2e8bd78394c4.onnx"}))
    first, second = Model.named(tmp_path).encoder.parts
    assert (first.pool_after, first.span(1), second.whisper) == (2, 200, TURBO)


@pytest.mark.parametrize(("tuned", "second_pass"), [(True, False), (False, True)])
def test_only_an_encoder_that_was_not_tuned_has_a_second_pass(tmp_path, tuned, second_pass):
    pruned = replace(RELEASED.encoder, changes={RESTING: RELEASED.encoder.changes[RESTING]})
    write_acoustic(tmp_path, RELEASED.encoder if tuned else pruned, Model.named().weights)
    assert Model.named(tmp_path).has_second_pass == second_pass


def test_the_manifest_is_part_of_a_models_identity(tmp_path):
    write_acoustic(tmp_path, EncoderSpec(SMALL), Model.named().weights)
    before = Model.named(tmp_path).identity
    write_manifest(tmp_path, pool_after=2)
    assert Model.named(tmp_path).identity != before


def test_fragments_written_into_a_trained_folder_leave_its_head_usable(tmp_path):
    write_acoustic(tmp_path, EncoderSpec(SMALL, 3), Model.named().weights)
    assert run("fragments", demo.ITEMS, "--out", tmp_path, "--force").returncode == 0
    assert Model.named(tmp_path).encoder == EncoderSpec(SMALL, 3)
