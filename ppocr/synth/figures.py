"""Numbers, prices, dates and codes, as signs, receipts, plates and forms print them."""

import string
from random import Random

_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905
_UNITS = "g kg ml L cm mm m km W V A mAh GB % % °C ℃ pcs x oz Hz G ML KG CM MM".split()  # noqa: SIM905
_HAN_UNITS = "元元元号号年月日个件克米折岁次斤楼室层页万亿寸"
_PROVINCES = "京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼"


def _sample_digit_run(random: Random, low: int, high: int) -> str:
    """Runs of one digit are made common, since CTC tends to merge them."""
    digits = ""
    for _ in range(random.randint(low, high)):
        digits += digits[-1] if digits and random.random() < 0.12 else random.choice("00123456789")
    return digits


def sample_number(random: Random) -> str:
    value = 10 ** random.uniform(-0.7, random.choice((2, 2, 3, 7)))
    if random.random() < 0.3:
        value = float(f"{value:.{random.randint(1, 2)}g}")
    return f"{value:{random.choice(('', '', ','))}.{random.choice((0, 0, 0, 1, 2, 2))}f}"


def sample_price(random: Random) -> str:
    amount = (
        sample_number(random)
        if random.random() < 0.4
        else f"{random.randrange(10 ** random.randint(0, 3))}.{_sample_digit_run(random, 2, 2)}"
    )
    return (
        random.choice(("", "", "", "", "", "-", "-", "+", "$", "$", "￥", "¥", "€", "£", "@", "RM", "USD ", "*"))
        + amount
    )


def sample_measurement(random: Random) -> str:
    if random.random() < 0.35:
        return sample_number(random) + random.choice(_HAN_UNITS)
    sizes = random.choice("x*×-~/").join(sample_number(random) for _ in range(random.choice((1, 1, 1, 2))))
    return sizes + random.choice(("", "", " ")) + random.choice(_UNITS)


def sample_date(random: Random) -> str:
    year, month, day = random.randint(1950, 2049), random.randint(1, 12), random.randint(1, 31)
    mark = random.choice("-/.")
    clock = f"{random.randrange(24):02}:{random.randrange(60):02}" + random.choice(
        ("", "", f":{random.randrange(60):02}", " AM", " PM", "pm")
    )
    calendar = random.choice(
        (
            f"{year}{mark}{month:02}{mark}{day:02}",
            f"{day:02}{mark}{month:02}{mark}{year}",
            f"{day:02}{mark}{month:02}{mark}{year % 100:02}",
            f"{day} {_MONTHS[month - 1]} {year}",
            f"{year}年{month}月{day}日",
        )
    )
    return random.choice((calendar, calendar, clock, f"{calendar} {clock}"))


def sample_digits(random: Random) -> str:
    if random.random() < 0.6:
        return _sample_digit_run(random, 1, random.choice((2, 4, 8, 14)))
    if random.random() < 0.2:
        return f"{_sample_digit_run(random, 3, 7)}.{_sample_digit_run(random, 1, 2)}"
    return random.choice("-- ").join(_sample_digit_run(random, 2, 5) for _ in range(random.randint(2, 3)))


def sample_code(random: Random) -> str:
    def sample_part() -> str:
        letters = string.ascii_uppercase
        alphabet = random.choice(
            (letters, letters, string.digits, string.digits, letters + 2 * string.digits, string.ascii_letters)
        )
        return "".join(random.choices(alphabet, k=random.randint(1, 4)))

    if random.random() < 0.08:
        serial = "".join(random.choices("ABCDEFGHJKLMNPQRSTUVWXYZ" + 5 * string.digits, k=random.choice((5, 5, 6))))
        return random.choice(_PROVINCES) + random.choice("ABCDEFGHJK") + random.choice(("", "·")) + serial
    return sample_part() + "".join(
        random.choice(("", "", "", "-", "-", "/", " ", "#", "_", ".")) + sample_part()
        for _ in range(random.randint(0, 2))
    )


def sample_figure(random: Random) -> str:
    return random.choice(
        (
            sample_price,
            sample_price,
            sample_measurement,
            sample_date,
            sample_digits,
            sample_digits,
            sample_code,
            sample_code,
        )
    )(random)
