import time

import pyarrow as pa
import pytest

from sciatlas.algorithms.studies.affiliations.parsing import country_name, institution_key, places


def found(text):
    return [(row["name"], row["country"]) for row in places(pa.array([text])).to_pylist()]


@pytest.mark.parametrize(
    ("ending", "country"),
    [
        ("Atlanta, Georgia", "US"),
        ("Athens, Georgia 30602", "US"),
        ("Tbilisi, Georgia", "GE"),
        ("Albuquerque, New Mexico", "US"),
        ("Puebla, México", "MX"),
        ("Newark, New Jersey", "US"),
        ("St Helier, Jersey", "JE"),
        ("Lebanon, NH 03756", "US"),
        ("Beirut, Lebanon", "LB"),
        ("Richmond, VA 23298-0001", "US"),
        ("Palo Alto, Calif.", "US"),
        ("Seattle, WA", "US"),
        ("Perth, WA", "AU"),
        ("London, Ontario N6A 5C1", "CA"),
        ("Florianópolis, SC, Brasil", "BR"),
        ("Cardiff, Wales", "GB"),
        ("Sydney, New South Wales", "AU"),
        ("Belfast, Northern Ireland", "GB"),
        ("Dublin 4, Ireland", "IE"),
        ("Seoul 03080, Republic of Korea", "KR"),
        ("Pyongyang, Democratic People's Republic of Korea", "KP"),
        ("Wuhan 430030, P.R. China", "CN"),
        ("Wuhan, People's Republic of China", "CN"),
        ("Taipei, Taiwan, Republic of China", "TW"),
        ("Hong Kong SAR, China", "HK"),
        ("Kiel, Deutschland", "DE"),
        ("Leiden the Netherlands", "NL"),
        ("Ankara, Türkiye", "TR"),
        ("Prishtina, Kosovo", "XK"),
        ("Granada, España", "ES"),
        ("Osaka", "JP"),
        ("Cambridge", None),
        ("Cambridge. office@example.ac.uk", "GB"),
        ("Lyon, France. Electronic address: office@example.edu.", "FR"),
        ("office@example.com", None),
    ],
)
def test_the_country(ending, country):
    assert found(f"Department of Surgery, Lakeview Hospital, {ending}") == [("Lakeview Hospital", country)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1Dept. of Botany, The University of Oslo, 12 University Road, Oslo, Norway.", [("University of Oslo", "NO")]),
        ("Department of Botany; Lund University; Lund Sweden", [("Lund University", "SE")]),
        ("Department of Botany Kyoto University Kyoto Japan", [("Kyoto University", "JP")]),
        ("Tufts University School of Medicine, Boston, MA", [("Tufts University", "US")]),
        ("University of California, La Jolla, CA 92093", [("University of California, La Jolla", "US")]),
        ("Department of Botany, University Hospital, Basel, Switzerland", [("University Hospital, Basel", "CH")]),
        ("Second Affiliated Hospital, Jilin University, Changchun, China", [("Jilin University", "CN")]),
        ("Institute of Botany, Ghent University, Ghent, Belgium", [("Ghent University", "BE")]),
        ("Institut Pasteur, Paris, France", [("Institut Pasteur", "FR")]),
        ("Centre for Botany, KU Leuven, Belgium", [("KU Leuven", "BE")]),
        ("Lakeview Co., Ltd., Osaka, Japan", [("Lakeview Co", "JP")]),
        ("Nara Medical University", [("Nara Medical University", "JP")]),
        (
            "Brigham and Women's Hospital and Harvard Medical School, Boston, MA",
            [("Brigham and Women's Hospital", "US"), ("Harvard Medical School", "US")],
        ),
        (
            "Aarhus University, Aarhus, Denmark; Unit of Botany, University of Porto, Portugal; Lima, Peru",
            [("Aarhus University", "DK"), ("University of Porto", "PT"), (None, "PE")],
        ),
        ("Unit A, Lund University, Sweden; Unit B, Lund University, Sweden", [("Lund University", "SE")]),
        ("Department of Botany, Faculty of Science, Cairo, Egypt", [(None, "EG")]),
        ("St. Mary's Hospital, Leeds, UK", [("St. Mary's Hospital, Leeds", "GB")]),
        ("Public Health England, London, UK", [("Public Health England", "GB")]),
        ("Penn State, University Park, PA", [("Penn State", "US")]),
        ("École de santé publique de l'Université Laval, Canada", [("Université Laval", "CA")]),
        ("School of Medicine, University Hospital", []),
        ("office@university.example.org", []),
    ],
)
def test_the_institutions(text, expected):
    assert found(text) == expected


SPELLINGS = [
    ["University of Milan", "Università degli Studi di Milano", "Univ. of Milan", "The Milan University"],
    ["Universität zu Köln", "UNIVERSITY OF COLOGNE"],
    ["Université de Montréal", "University of Montreal"],
    ["Harvard University", "Harvard University School of Medicine", "Harvard Medical School"],
    ["University of Pennsylvania", "University of Pennsylvania Perelman School of Medicine"],
    ["Pennsylvania State University", "Penn State"],
    ["University of California, San Diego", "University of California at San Diego", "UCSD"],
    ["University of California, Davis"],
    ["University of Washington"],
    ["Washington University", "Washington University in St. Louis"],
    ["University of Miami"],
    ["Miami University"],
    ["Nanjing University", "Nanjing University Medical School"],
    ["Nanjing Medical University"],
    ["University Hospital, Basel", "Universitätsspital Basel"],
    ["University Hospital, Bern"],
    ["University of Basel"],
    ["St. Mary's Hospital", "Saint Mary\u2019s Hospital"],
    ["Pfizer Inc.", "Pfizer", "Pfizer (United States)"],
]


def test_spellings_share_a_key_that_no_other_institution_has():
    keys = [{institution_key(name) for name in names} for names in SPELLINGS]
    assert [key for key in keys if len(key) > 1] == []
    assert len(set.union(*keys)) == len(SPELLINGS)


def test_rows_point_to_their_texts_and_keys_are_those_of_the_names():
    table = places(pa.array([None, "", "Chile", "University of Texas, Austin, TX"], pa.large_string()))
    assert table.to_pydict() == {
        "row": [2, 3],
        "name": [None, "University of Texas, Austin"],
        "key": [None, institution_key("The University of Texas at Austin")],
        "country": ["CL", "US"],
    }
    assert places(pa.array([], pa.string())).schema == table.schema


@pytest.mark.parametrize(
    "piece", ["a", " ", "@", "a.", "1", "1 ", "University and ", "Unit of ", "Oslo, ", "Norway; Unit, "]
)
def test_a_long_text_takes_little_time(piece):
    found("Oslo")
    started = time.process_time()
    found("&#" + piece * (50_000 // len(piece)) + "@")
    assert time.process_time() - started < 1


def test_country_names_are_short():
    names = {"KR": "South Korea", "TW": "Taiwan", "RU": "Russia", "XK": "Kosovo", "US": "United States", "ZZ": "ZZ"}
    assert {code: country_name(code) for code in names} == names
