"""Speaks the demo's items with Kokoro-82M, and writes their queries and judgements.

pip install "misaki[zh]" && npm pack kokoro-js && tar xf kokoro-js-*.tgz
python -m corpora.demo.speak package/voices
"""

import csv
import json
from pathlib import Path

import click
import numpy as np
from huggingface_hub import hf_hub_download
from misaki.zh import ZHG2P
from scipy.signal import resample_poly

from corpora.augment import babble, mix, tune
from corpora.collection import radio, write_judgements, write_opus
from corpora.demo import AUDIO, FOLDER, ITEMS
from sdr.common.runtime import open_session

KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
WORDS = "台风 暴雨 图书馆 博物馆 银行 粮食 医院 卫星 旅游 大熊猫 马拉松 贷款 价格"
PHRASES = "高速铁路 人工智能 新能源汽车 自然保护区 百分之十五 太阳能电站 汉代古墓"
DECIBELS = 6  # of the noise below the speech


@click.command()
@click.argument("voices", type=Path)
def main(voices: Path) -> None:
    session, phonemise = open_session(Path(hf_hub_download(KOKORO, "onnx/model.onnx"))), ZHG2P()
    tokenizer = json.loads(Path(hf_hub_download(KOKORO, "tokenizer.json")).read_text("utf-8"))
    numbers = tokenizer["model"]["vocab"]
    items = list(csv.DictReader(ITEMS.read_text("utf-8").splitlines(), delimiter="\t"))
    spoken = []
    for item in items:
        tokens = [numbers[sound] for sound in phonemise(item["hanzi"])[0] if sound in numbers]
        style = np.fromfile(voices / f"{item['voice']}.bin", np.float32).reshape(-1, 1, 256)
        feed = {
            "input_ids": [[0, *tokens, 0]],
            "style": style[len(tokens)],
            "speed": np.ones(1, "f4"),
        }
        spoken.append(resample_poly(session.run(None, feed)[0].ravel(), 2, 3))
    rng, crowd = (
        np.random.default_rng(0),
        [samples[::-1] for samples in spoken],
    )  # reversed: no words
    for item, samples in zip(items, spoken, strict=True):
        if item["condition"] == "radio":
            noise = mix(babble(len(samples), crowd, rng), tune(len(samples), rng), 3)
            samples = radio(samples, noise, DECIBELS)
        write_opus(AUDIO / f"{item['recording']}.opus", samples)
    kinds = {"word": WORDS.split(), "phrase": PHRASES.split()}
    queries = {f"{kind}{n:02}": text for kind in kinds for n, text in enumerate(kinds[kind])}
    write_judgements(FOLDER, {item["recording"]: item["hanzi"] for item in items}, queries)


if __name__ == "__main__":
    main()
