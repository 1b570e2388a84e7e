"""Random texts that mix scripts, emoji, combining marks, controls and special tokens."""

import random

_PHRASES = """
    the quick brown fox jumps over tokenization unaffable I'm don't we'll they've he'd IT'S you're 'r 'l 'v o'clock
    3.14159 2024-01-31 $1,000,000 50% e.g. ... ---- !!! https://example.com/a_b?c=d&e ##ing snake_case CamelCase
    Crème BRÛLÉE naïve Ångström İstanbul Straße ǅungla ΟΔΥΣΣΕΥΣ Йошкар-Ола Việt Nam ﬁnal ½ ① ㌔ ™ ＡＢＣ１２３ ｶﾞｷﾞ ﷺ
    東京タワーは高い。 中文分词 한국어 مرحبًا بالعالم שָׁלוֹם नमस्ते क्षत्रिय বাংলা தமிழ் สวัสดีครับ ជំរាបសួរ ქართული አማርኛ
    🙂 👍🏽 👩‍👩‍👧‍👦 🇩🇪🇫🇷 ❤️ #️⃣ ©️ 🏴‍☠️ ▁ ▁▁x Ġ Ċ `` '' “quoted” «so» ¿qué?
""".split()  # noqa: RUF001, SIM905
SPECIAL = ["[CLS]", "[SEP]", "[MASK]", "[PAD]", "[UNK]", "<s>", "</s>", "<pad>", "<unk>", "<mask>"]
_NEAR_SPECIAL = ["[mask]", "[MASK", "<MASK>", "<mask", "< s>", "[[SEP]]", "\uff1cs\uff1e", "[M\u200bASK]", "<", "["]
_SPACES = [*" \t\n\r\v\f\x85\xa0\u1680\u2003\u2028\u2029\u202f\u3000", "\r\n", "  ", "   ", " \n "]
_CONTROLS = "\0\x01\x1c\x1f\x7f\x80\x9f\xad\u0600\u061c\u180e\u200b\u200c\u200d\u200e\u2060\ufe0f\ufeff\ufffd\ue000"
_MARKS = [(0x300, 0x370), (0x591, 0x5C8), (0x64B, 0x660), (0x93A, 0x958), (0x1AB0, 0x1AF0), (0x1DC0, 0x1E00),
          (0x302A, 0x3030), (0x3099, 0x309D), (0xFF9E, 0xFFA0), (0x1D165, 0x1D173)]  # fmt: skip
_BLOCKS = [(0x20, 0x7F), (0x61, 0x7B), (0xA0, 0x250), (0x370, 0x530), (0x590, 0x900), (0x900, 0xE00), (0xE00, 0x1100),
           (0x1100, 0x1200), (0x1E00, 0x2000), (0x2000, 0x2C00), (0x2E00, 0x3400), (0x4E00, 0xA000), (0xA000, 0xAC00),
           (0xAC00, 0xD800), (0xF900, 0x10000), (0x10000, 0x12500), (0x1D400, 0x1D800), (0x1F000, 0x1FB00),
           (0x80, 0xD800), (0x10000, 0x20000), (0x20000, 0x110000)]  # fmt: skip


def _run(rng, ranges, most):
    first, end = rng.choice(ranges)
    return "".join(chr(rng.randrange(first, end)) for _ in range(rng.randint(1, most)))


def _part(rng, extra):
    kind = rng.randrange(20)
    if kind < 6:
        return rng.choice(_PHRASES)
    if kind < 11:
        return _run(rng, _BLOCKS, 6)
    if kind < 13:
        return rng.choice([*"aeoAİ ¨ªµ²ｶか가", ""]) + _run(rng, _MARKS, 2) + _run(rng, _MARKS, 1) * rng.randrange(2)
    if kind < 19:
        return rng.choice(rng.choice([_SPACES, _CONTROLS, SPECIAL, _NEAR_SPECIAL, extra or SPECIAL]))
    return rng.choice(".-a1é 哈") * rng.choice([2, 3, 5, 9, 17, 100, 101])


def seeded_texts(count, seed=0, extra=()):
    rng = random.Random(seed)
    return [
        "".join(_part(rng, extra) + rng.choice(["", " "]) for _ in range(rng.choice([0, 1, 2, 3, 5, 8, 8, 13, 21])))
        for _ in range(count)
    ]
