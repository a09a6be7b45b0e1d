import pytest

from firth import InputError
from firth.io.word_lists import read_word_counts
from firth.segment.files import read_segmented

REST = "\t_" * 8


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "file").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
        return tmp_path / "file"

    return save


@pytest.mark.parametrize(
    "text",
    [
        "中央 电台\n\n1/2\u3000好\n",
        "19980101-01-001-001/m [中央/n  电台/n]nt\n1/2/m 好/a",
        f"# text\n1\t中央{REST}\n2-3\t电台{REST}\n2\t电{REST}\n3\t台{REST}\n\n"
        f"1\t1/2{REST}\n1.1\t空{REST}\n2\t好{REST}\n",
    ],
)
def test_segmented_text(saved, text):
    assert read_segmented(saved(text)) == [["中央", "电台"], ["1/2", "好"]]


@pytest.mark.parametrize(
    "text",
    [
        "云计算 1200 n\nNew York 3\n\nA/B测试 nz\n",
        "云计算\t1,200\nNew York\t3\tns\nA/B测试\t\n",
        '云计算,1200,n\n"New York",3\nA/B测试,\n',
        "   1200 云计算\n      3 New York\n3\tA/B测试",
        "云计算, １２００\nNew York, 3\nA/B测试",
        "云计算;1.200\nNew York;3\nA/B测试",
        "云计算;1\xa0200\nNew York;3\nA/B测试",
        "My words\nWord,Count\n云计算,1200\nNew York,3\nA/B测试,",
        ",word,pos,count\n0,云计算,n,1200\n1,New York,n,3\n2,A/B测试,n,",
        "1200\tn\t云计算\n3\tn\tNew York\n3\tv\tA/B测试",
        "云计算;1200,0\nNew York; 3\nA/B测试",
    ],
)
def test_word_lists(saved, text):
    assert read_word_counts(saved(text)) == {"云计算": 1200, "New York": 3, "A/B测试": 3}


def test_bad_lines_are_named(saved):
    with pytest.raises(InputError, match="line 2: -3 is not a count"):
        read_word_counts(saved("甲 1\n乙 -3"))
    with pytest.raises(InputError, match="a character and its tag"):
        read_segmented(saved("中\tB\n央\tE\n\n好\tS"))
    with pytest.raises(InputError, match="line 2: not a row"):
        read_segmented(saved(f"1\t甲{REST}\n乙 丙"))
