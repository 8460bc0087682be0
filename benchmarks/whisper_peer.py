"""The peer: faster-whisper in int8. Run as a process, it writes NAME.json for each recording."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PROMPT = "以下是普通话的句子。"  # steers it to simplified characters
NAMES = {"turbo": "large-v3-turbo"}


def converted(size, work):
    folder = work / f"faster-whisper-{size}"
    if not folder.exists():
        from ctranslate2.converters import TransformersConverter

        files = ["tokenizer.json", "preprocessor_config.json"]
        repository = f"openai/whisper-{NAMES.get(size, size)}"
        TransformersConverter(repository, copy_files=files).convert(folder, quantization="int8")
    return folder


def command(size, mode, audio, out, work):
    return sys.executable, __file__, converted(size, work), mode, out, *audio


def main(model, mode, out, *paths):
    """`workers` is greedy with one file a core; `default` adds the usual beam search.

    A recording whose file is already in the folder `out` is skipped, so a run resumes.
    """
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    cores = len(os.sched_getaffinity(0))
    workers = min(cores, len(paths)) if mode in ("workers", "default") else 1
    whisper = WhisperModel(
        model, "cpu", compute_type="int8", cpu_threads=cores // workers, num_workers=workers
    )
    options = {"language": "zh", "initial_prompt": PROMPT}
    if mode != "default":
        options |= {"beam_size": 1, "temperature": 0, "without_timestamps": True}
    if mode == "batched":
        whisper, options = BatchedInferencePipeline(whisper), options | {"batch_size": 8}

    def transcribe(path):
        target = Path(out, f"{Path(path).stem}.json")
        if not target.exists():
            parts = whisper.transcribe(path, **options)[0]
            segments = [{"start": p.start, "end": p.end, "text": p.text} for p in parts]
            text = "".join(segment["text"] for segment in segments)
            target.write_text(json.dumps({"text": text, "segments": segments}))

    Path(out).mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(transcribe, paths))


if __name__ == "__main__":
    main(*sys.argv[1:])
