from hypothesis import given, settings
from hypothesis import strategies as st

from sdr.mandarin.words import cut_words, look_up, rarity


def test_either_character_set_is_cut_alike_and_numbers_stay_whole():
    assert cut_words("财富管理白皮书") == ["财富", "管理", "白皮书"]
    assert cut_words("房價漲了3.5%，iPhone") == ["房價", "漲", "了", "3.5%", "，", "iPhone"]


def test_the_cut_is_the_one_that_jieba_makes():
    import jieba

    rival = jieba.Tokenizer()
    rival.FREQ, rival.total = rival.gen_pfdict(rival.get_dict_file())
    rival.initialized = True
    for text in (
        "南京市长江大桥今天通车",
        "研究生命的起源一直是个难题",
        "结婚的和尚未结婚的都来了",
    ):
        assert cut_words(text) == list(rival.cut(text, HMM=False))


def test_the_dictionary_knows_names_and_rare_words():
    assert look_up("毛泽东").is_name and not look_up("上涨").is_name
    assert look_up("价上") is None
    assert rarity("的") < rarity("新闻") < rarity("房价") < rarity("价上")


@settings(max_examples=200)
@given(st.text("中国人𠀀〇兙a1. \n\ud800", max_size=8) | st.text(max_size=8))
def test_words_join_to_the_text(text):
    assert "".join(cut_words(text)) == text and all(cut_words(text))
