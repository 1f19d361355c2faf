import pytest

from dwell.core import bylines


@pytest.mark.parametrize(
    ("byline", "names"),
    [
        (None, []),
        ("By A. One, B. Two, Jr. and C. Three", ["A. One", "B. Two, Jr.", "C. Three"]),
        ("A. One, B. Two, and C. Three", ["A. One", "B. Two", "C. Three"]),
        ("By Desk A and Desk B", ["Desk A", "Desk B"]),
        ("Desk B, Desk C, Jr.", ["Desk B", "Desk C, Jr."]),
        ("A. One; B. Two | C. Three & a. one", ["A. One", "B. Two", "C. Three"]),
        ("A. One, Political Editor and B. Two, Health and Science Reporter", ["A. One", "B. Two"]),
        ("A. One Political Editor and B. Two in Paris", ["A. One", "B. Two"]),
        ("A. One and Science Desk", ["A. One", "Science Desk"]),
        ("Reuters and Gazette staff", ["Reuters", "Gazette staff"]),
        ("Anne Un (avec Luc Deux et Zoé Trois)", ["Anne Un", "Luc Deux", "Zoé Trois"]),
        ("A. One (Paris, France) and B. Two", ["A. One", "B. Two"]),
        ("dpa, AFP", ["dpa", "AFP"]),
        ("Von Anna Eins und Bert Zwei", ["Anna Eins", "Bert Zwei"]),
        ("Par Anne Un et Luc Deux", ["Anne Un", "Luc Deux"]),
        ("Por Ana Uno y Luis Dos", ["Ana Uno", "Luis Dos"]),
        ("Текст: Анна Первая и Иван Второй", ["Анна Первая", "Иван Второй"]),
        ("作者：张三、李四", ["张三", "李四"]),
        ("One, Ann; Two, Bob J.", ["One, Ann", "Two, Bob J."]),
        ("A. O&#039;One", ["A. O'One"]),
        ("https://social.example/one", []),
    ],
)
def test_a_byline_is_parted_into_its_authors(byline, names):
    assert bylines.names(byline) == names


@pytest.mark.parametrize(
    "byline",
    [
        "A. One, Political Editor",
        "A. One, Social Affairs and Education Correspondent",
        "A. One, Editor and Publisher, Harbour News",
        "Analysis by A. One, CNN",
        "BY: A. One, Associated Press",
        "A. One, MS, Ph.D.",
        "A. One | Staff Writer",
        "A. One (@one)",
        "one@news.example (A. One)",
    ],
)
def test_a_job_an_outlet_or_a_degree_is_no_author(byline):
    assert bylines.names(byline) == bylines.names([byline]) == ["A. One"]


@pytest.mark.parametrize(
    "name",
    [
        "Health and Science Desk",
        "Arts, Media and Sport Team",
        "José Ortega y Gasset",
        "Von Miller",
        "Byron Abby Smith",
        "Staff Reporter",
    ],
)
def test_one_name_stays_whole(name):
    assert bylines.names(name) == [name]


@pytest.mark.parametrize(
    ("given", "names"),
    [
        (["Law and Order", "One, Ann Marie"], ["Law and Order", "One, Ann Marie"]),
        (["Desk A and Desk B", "Desk C"], ["Desk A and Desk B", "Desk C"]),
        (["Desk A and Desk B", "Desk A", "Desk B"], ["Desk A", "Desk B"]),
        (["Law and Order"], ["Law and Order"]),
        (["By A. One", "A. One ", "", "B. Two, Editor"], ["A. One", "B. Two"]),
        (["A. One, B. Two and C. Three"], ["A. One", "B. Two", "C. Three"]),
        (["By Ann and Bob"], ["Ann", "Bob"]),
    ],
)
def test_a_list_is_parted_only_if_it_is_one_whole_byline(given, names):
    assert bylines.names(given) == names
