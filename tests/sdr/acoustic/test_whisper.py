"""Our graphs against Whisper as its own library runs it."""

from dataclasses import replace

import numpy as np
import pytest

from corpora import demo
from sdr.acoustic.decoder import Decoder
from sdr.acoustic.decoder_state import DecoderState, Prefix
from sdr.acoustic.encoder import Encoder
from sdr.acoustic.encoder_graph import build_encoder
from sdr.acoustic.fetching import weights_file
from sdr.acoustic.mel import TARGET_LEVEL, log_mel
from sdr.acoustic.spec import SMALL, TURBO, EncoderSpec
from sdr.acoustic.vocabulary import Vocabulary
from sdr.audio.stream import read_audio
from sdr.common.batching import finish
from sdr.common.runtime import open_session

transformers = pytest.importorskip("transformers", reason="needs the peers extra")
torch = pytest.importorskip("torch", reason="needs the train extra")


@pytest.fixture(scope="module")
def samples():
    speech = np.resize(read_audio(demo.AUDIO / "morning_20240506_0700.opus"), 480_000)
    return (speech - speech.mean()) * np.float32(TARGET_LEVEL / speech.std())


@pytest.fixture(scope="module")
def whisper():
    from safetensors.torch import load_file

    sizes = {"attention_heads": 12, "ffn_dim": 3072, "layers": 12}
    both = {f"{half}_{name}": n for half in ("encoder", "decoder") for name, n in sizes.items()}
    with torch.device("meta"):
        model = transformers.WhisperModel(transformers.WhisperConfig(d_model=768, **both))
    weights = {k.removeprefix("model."): v for k, v in load_file(weights_file(SMALL)).items()}
    model.load_state_dict(weights, assign=True)
    return model.eval().requires_grad_(False)


@pytest.mark.parametrize("bins", [SMALL.mel_bins, TURBO.mel_bins])
def test_the_spectrogram(samples, bins):
    extractor = transformers.WhisperFeatureExtractor(bins)
    theirs = extractor(samples, sampling_rate=16000).input_features[0].T
    assert np.abs(log_mel(samples, bins) - theirs).max() < 1e-3


def test_the_encoders_first_blocks(samples, whisper, monkeypatch):
    spec, mel = EncoderSpec(replace(SMALL, taps=(2,)), int8=False), log_mel(samples, 80)[None]
    (ours,) = open_session(build_encoder(spec).SerializeToString()).run(None, {"mel": mel})
    monkeypatch.setitem(whisper.encoder._modules, "layers", whisper.encoder.layers[:2])
    theirs = whisper.encoder(torch.from_numpy(mel).mT).last_hidden_state
    assert (whisper.encoder.layer_norm(torch.from_numpy(ours)) - theirs).abs().max() < 0.02


def test_the_decoder_in_int8_even_after_taking_tokens_back(samples, whisper):
    features = Encoder(EncoderSpec(SMALL))(samples[:128_000])
    decoder, vocabulary = Decoder(SMALL), Vocabulary(SMALL)
    state = DecoderState(decoder, features)
    start = map(vocabulary.number, ("startoftranscript", "zh", "transcribe", "notimestamps"))
    tokens = [*start, *vocabulary.encode("今年第三号台风".encode())]
    assert vocabulary.published[tokens[:4]].tolist() == [50258, 50260, 50359, 50363]
    begun, whole = Prefix(tuple(tokens[:4])), Prefix(tuple(tokens))
    finish(state.read([begun.then(7, 8, 9)], 0), decoder.run)
    finish(state.read([begun.then(7, 8, 10), whole], 0), decoder.run)
    rows = [state.logits[begun.then(*tokens[4:end])] for end in range(5, len(tokens) + 1)]
    ours = torch.from_numpy(np.array(rows)).softmax(1)
    audio = whisper.encoder.layer_norm(torch.from_numpy(features[None, :, -SMALL.width :]))
    published = torch.from_numpy(vocabulary.published)
    hidden = whisper.decoder(published[tokens][None], encoder_hidden_states=audio)[0][0, 4:]
    theirs = (hidden @ whisper.decoder.embed_tokens.weight[published].T).softmax(1)
    assert (ours - theirs).abs().sum(1).mean() < 0.2
