"""How often each set of candidate encodings misreads a small matrix of place names, in ten languages."""

import io
import random
from collections import Counter
from collections.abc import Iterator

from proximap import InputError
from proximap_service.formats.encodings import CANDIDATES, UNICODE, detect_encoding

# Each language's Windows code page, and large towns as they come, with or without accents.
NAMES = {
    "German": (
        "cp1252",
        "Berlin Hamburg München Köln Düsseldorf Bremen Nürnberg Lübeck Gießen Zürich Ulm Kiel",
    ),
    "French": (
        "cp1252",
        "Paris Lyon Nîmes Orléans Besançon Liège Genève Nantes Béziers Angoulême Lille Évry",
    ),
    "Spanish": ("cp1252", "Madrid Málaga Córdoba León Cádiz Logroño Sevilla Gijón Almería Ávila Bilbao Jaén"),
    "Polish": (
        "cp1250",
        "Warszawa Kraków Łódź Wrocław Poznań Gdańsk Lublin Białystok Toruń Płock Elbląg Opole",
    ),
    "Czech": ("cp1250", "Praha Brno Plzeň Ostrava Ústí Zlín Havířov Děčín Třebíč Přerov Tábor Kroměříž"),
    "Turkish": (
        "cp1254",
        "İstanbul Ankara İzmir Bursa Eskişehir Diyarbakır Muğla Çorum Şanlıurfa Elazığ Van Uşak",
    ),
    "Russian": ("cp1251", "Москва Казань Самара Омск Уфа Пермь Воронеж Саратов Тюмень Иркутск Томск Рязань"),
    "Greek": ("cp1253", "Αθήνα Πάτρα Λάρισα Βόλος Ηράκλειο Χανιά Ρόδος Καβάλα Σέρρες Ξάνθη Λαμία Κέρκυρα"),
    "Japanese": ("cp932", "東京 横浜 大阪 名古屋 札幌 福岡 神戸 京都 さいたま 広島 仙台 つくば"),
    "Chinese": ("gb18030", "北京 上海 广州 深圳 天津 重庆 成都 武汉 南京 西安 杭州 哈尔滨"),
}
SIZES, DRAWS = (3, 5, 8, 12), 10


def files(seed: int) -> Iterator[tuple[str, str, str]]:
    """A language, an encoding and a matrix as CSV."""
    rng = random.Random(seed)
    for language, (code_page, names) in NAMES.items():
        for size in SIZES * DRAWS:
            labels = rng.sample(names.split(), size)
            rows = [[label, *(str(rng.randrange(1000)) for _ in labels)] for label in labels]
            text = "".join(",".join(row) + "\r\n" for row in [["", *labels], *rows])
            yield from ((language, encoding, text) for encoding in (code_page, "utf-8"))


def misreads(candidates: tuple[str, ...], seed: int = 0) -> Counter[str]:
    counts: Counter[str] = Counter()
    for language, encoding, text in files(seed):
        body = text.encode(encoding)
        try:
            is_right = body.decode(detect_encoding(io.BytesIO(body), candidates)) == text
        except (InputError, UnicodeError):
            is_right = False
        counts["UTF-8" if encoding == "utf-8" else language] += not is_right
    return counts


def main() -> None:
    pages = tuple(dict.fromkeys(code_page for code_page, _ in NAMES.values()))
    choices = {"cp1252 alone": (*UNICODE, "cp1252"), "in use": CANDIDATES}
    for page in pages[1:]:
        others = tuple(name for name in CANDIDATES if name != page)
        choices[f"without {page}" if page in CANDIDATES else f"with {page}"] = (
            others if page in CANDIDATES else (*others, page)
        )
    columns = [*NAMES, "UTF-8"]
    print(
        f"Misreads of {len(SIZES) * DRAWS} files in each language's code page, and of all of them in UTF-8\n"
    )
    print(f"| candidates | {' | '.join(columns)} | total |\n|{' --- |' * (len(columns) + 2)}")
    for name, candidates in choices.items():
        counts = misreads(candidates)
        print(f"| {name} | {' | '.join(str(counts[column]) for column in columns)} | {counts.total()} |")


if __name__ == "__main__":
    main()
