import pytest

from apps.knowledge.language.follow_up import search_text


def added(conversation):
    *earlier, question = conversation.split(">")
    text = search_text(question, earlier)
    assert text.endswith(question)
    return text.removesuffix(question).strip(", ")


@pytest.mark.parametrize(
    ("conversation", "expected"),
    [
        ("介绍一下清泉净水器>多少钱？", "清泉净水器"),
        ("净水器多少钱>那保修呢", "净水器"),
        ("净水器多少钱>那保修呢>好的>它有白色的吗>耐用吗", "净水器"),
        ("净水器多少钱>这个适合老人吗", "净水器"),
        ("净水器多少钱>怎么用", "净水器"),
        ("净水器多少钱>怎么开发票>有现货吗", "净水器"),
        ("净水器多少钱>加湿器呢", "多少钱"),
        ("净水器多少钱>加湿器呢>那保温杯呢？", "多少钱"),
        ("净水器多少钱>加湿器呢>有现货吗", "加湿器"),
        ("TX-0002多少钱>TX-0020呢>有货吗", "tx-0020"),
        ("tell me about the Aurora kettle>how much is it?", "aurora kettle"),
        ("how much is the kettle>what about the toaster?", "price"),
        ("how much is the kettle>can I descale it", "kettle"),
    ],
)
def test_a_follow_up_is_completed(conversation, expected):
    assert added(conversation) == expected


@pytest.mark.parametrize(
    "conversation",
    [
        "多少钱",
        "净水器多少钱>加湿器怎么清洗",
        "净水器多少钱>这个加湿器怎么样",
        "净水器多少钱>谢谢",
        "净水器多少钱>好的，谢谢>多少钱",
        "净水器多少钱>在吗",
        "净水器多少钱>你叫什么名字",
        "净水器多少钱>怎么开发票",
        "净水器多少钱>我要投诉",
        "how much is the kettle>is it possible to reset my password",
        "how much is the kettle>my blender is broken, can I return it",
    ],
)
def test_a_question_that_stands_alone_is_unchanged(conversation):
    assert added(conversation) == ""


def test_little_is_carried_from_a_long_message():
    assert 0 < len(added("净水器加湿器保温杯电饭煲" * 2500 + ">多少钱")) < 30
