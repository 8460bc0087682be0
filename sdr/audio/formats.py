"""Which files may be recordings, which formats FFmpeg may open, and why others cannot be read."""

import re
from enum import Enum
from pathlib import Path

HEAD_BYTES = 4096

# FFmpeg's demuxers that read audio from the file itself. It refuses any other before that has read
# a header, so playlists, concat lists and whatever else names further files are never followed.
DEMUXERS = """
    aac ac3 ac4 act aea aiff amr amrnb amrwb ape aptx aptx_hd asf au avi avr bit bonk caf codec2
    daud dfpwm dhav dsf dss dts dtshd dv eac3 epaf flac flv g722 g723_1 g728 g729 gsm gxf hcom hxvs
    iamf iff ifv ilbc ircam ivr kux lc3 live_flv loas lvf lxf matroska mlp mmf mov mp3 mpc mpc8 mpeg
    mpegts mtv mxf mxg nistsphere nsp nsv nut nuv ogg oma osq pva pvf qcp qoa rka rm s337m sbc sds
    shn sln sox spdif swf tak truehd tta ty vivo voc vqf w64 wav wavarc wsd wtv wv wve xwma
    alaw mulaw s16le
""".split()

# Telephone systems save these with no header. The ending gives the demuxer and the sample rate.
HEADERLESS = {
    **dict.fromkeys(["al", "alaw", "g711a", "pcma"], ("alaw", 8000)),
    **dict.fromkeys(["mulaw", "ul", "ulaw", "g711u", "pcmu"], ("mulaw", 8000)),
    **{f"sln{rate // 1000}": ("s16le", rate) for rate in (16000, 24000, 32000, 44100, 48000)},
    "sln": ("s16le", 8000),
}
PLAYLIST = re.compile(rb"\W*(EXTM3U|ffconcat|playlist\]|ASX|\?xml.*<(MPD|smil))", re.I | re.S)
CAUSES = {
    "g726 pcm raw vox": "it has no header to state its rate and coding; save it as WAV",
    "ds2 dvf ics msv svd v3 vy4 zva zvr": (
        "it is in a recorder's own format; convert it to WAV with the maker's program"
    ),
    "aa aax kgm kwm m4p mflac mgg ncm qmc0 qmc3 qmcflac qlv qsv x2m xm": (
        "it is encrypted, and only the app that saved it can play it"
    ),
    "aup3": "it is an Audacity project; export it as WAV",
}
MEDIA_ENDINGS = {
    *"""3g2 3ga 3gp 3gpp aac ac3 act adts aif aifc aiff amr ape asf au aud avi awb bwf caf dav dff
    dsf dss dts dv eac3 ec3 f4a f4v flac flv g722 g729 gsm ilbc lbc m2t m2ts m4a m4b m4r m4s m4v mka
    mkv mov mp1 mp2 mp3 mp4 mpa mpc mpeg mpg mts mxf oga ogg ogv oma opus qcp qta ra rf64 rm rmvb
    s48 silk slk snd speex sph spx tak trp ts tta vob voc w64 wav wave weba webm wma wmv wtv
    wv""".split(),
    *HEADERLESS,
    *" ".join(CAUSES).split(),
} - {"raw"}  # which cameras use too
OTHER_ENDINGS = set(
    """7z apk arw ass bmp cr2 csv cue db dll dng doc docx exe gif gz h5 heic htm html ico ini jpeg
    jpg json lnk lock log lrc m3u m3u8 md mpd msi nef nfo npy npz ods odt pdf peak pk pkf pls png
    postings ppt pptx psd py pyc rar reapeaks rtf sfk sqlite sqlite-shm sqlite-wal srt svg tar thm
    tif tiff tsv ttf txt vtt webp wps xls xlsx xml zip""".split()
)
CONTROL_BYTE = re.compile(rb"[\0-\x08\x0e-\x19]")


class Kind(Enum):
    RECORDING = "recording"  # by its ending, so it is a failure if it cannot be read
    UNKNOWN = "unknown"  # only opening it will tell
    OTHER = "other"  # a text, picture, document or program


def ending_of(path: Path) -> str:
    return path.suffix[1:].lower()


def has_media_ending(path: Path) -> bool:
    return ending_of(path) in MEDIA_ENDINGS


def bytes_at(path: Path, start: int, count: int) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return file.read(count)


def kind_of(path: Path) -> Kind:
    """Whether a file may be a recording. Only one with an unknown ending is read."""
    if has_media_ending(path):
        return Kind.RECORDING
    if ending_of(path) in OTHER_ENDINGS:
        return Kind.OTHER
    try:
        head = bytes_at(path, 0, HEAD_BYTES) if path.is_file() else b""
    except OSError:
        return Kind.UNKNOWN
    is_text = head.startswith((b"\xff\xfe", b"\xfe\xff")) or not CONTROL_BYTE.search(head)
    return Kind.OTHER if is_text and not head.startswith(b"NIST_1A") else Kind.UNKNOWN


def why_unreadable(path: Path, head: bytes) -> str:
    """The likeliest reason why FFmpeg cannot open a file that begins with `head`."""
    if PLAYLIST.match(head):
        return "it is a playlist, not a recording"
    for endings, cause in CAUSES.items():
        if ending_of(path) in endings.split():
            return cause
    if head[4:8] == b"ftyp":
        return "its index is missing or destroyed, as when a recorder is cut off"
    return "it is not audio or video, or its header is destroyed"
