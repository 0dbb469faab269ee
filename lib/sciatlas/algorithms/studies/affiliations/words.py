"""The words of affiliations: one spelling for each, and the role that it plays in a name."""

import re
from functools import lru_cache

from anyascii import anyascii


def variants(table: str) -> dict[str, str]:
    """From `usual: other, other; ...`, the usual form of each of the others."""
    entries = (" ".join(entry.split()).split(": ") for entry in table.split(";"))
    return {other: usual for usual, others in entries for other in others.split(", ")}


_ENGLISH = variants("""
    university: univ, universitat, universitaet, universita, universite, universidad, universidade, universiteit,
    universitet, universitetet, universiti, universitas, universitatea, universitesi, uniwersytet, univerzita,
    universitario, universitaria, universitaire, universitaires, universitari, universitair, yliopisto, egyetem;
    hospital: hosp, hospitals, hopital, hopitaux, ospedale, ospedaliera, ospedaliero, hospitalier, hospitalario, spital,
    klinikum, kantonsspital, krankenhaus, ziekenhuis, sjukhus, sykehus, hastanesi, szpital, policlinico;
    university hospital: universitatsklinikum, universitaetsklinikum, universitatsspital, universitatsklinik, uniklinik,
    universitetssjukhuset, universitetssykehus, universitetshospital, chu, chru;
    university medical center: universitatsmedizin, umc; technical university: tu;
    institute: inst, institut, institutet, instituto, istituto, instituut, instytut, istituti;
    center: centre, centro, centrum, zentrum, ctr, centres, centers; clinic: clinique, klinik, clinics, kliniken;
    department: dept, dep, dpt, departments, departement, departamento, departament, dipartimento, abteilung;
    faculty: fac, faculte, facultad, faculdade, facolta, fakultat; school: sch, ecole, escola, escuela, scuola;
    laboratory: lab, labs, laboratoire, laboratorio, laboratories; college: coll; foundation: fondazione, fundacion,
    fundacao, fondation, fundacio; medical: med, medicine, medizinische, medisch, medicina, medecine, medizin;
    science: sci, sciences, ciencias; technology: technol; national: natl, nacional, nazionale;
    technical: technische, tecnica; polytechnic: politecnica, politecnico, polytechnique; federal: fed;
    catholic: catolica, cattolica, catholique; autonomous: autonoma; state: estadual; research: res; general: gen;
    saint: st; mount: mt; and: und, et, y; children: childrens; women: womens;
    of: de, di, der, des, du, del, della, degli, da, do, dos, fur, zu, van, voor, studi;
    orthopedic: orthopaedic, ortopedico; pediatric: paediatric;
    bern: berne; milan: milano; rome: roma; turin: torino;
    naples: napoli; florence: firenze; padua: padova; genoa: genova;
    munich: munchen, muenchen; cologne: koln, koeln; vienna: wien; geneva: geneve; zurich: zuerich; lisbon: lisboa;
    gothenburg: goteborg; copenhagen: kobenhavn; ghent: gent; antwerp: antwerpen; brussels: bruxelles, brussel;
    prague: praha; warsaw: warszawa; seville: sevilla; tubingen: tuebingen; gottingen: goettingen; munster: muenster;
    wurzburg: wuerzburg; dusseldorf: duesseldorf; lubeck: luebeck; nuremberg: nurnberg, nuernberg
""")
# One letter for each role, so that a pattern can read a whole name. Other words are `n`, and numbers `0`.
_ROLES = {
    "U": "university",
    "H": "hospital infirmary hospices",
    "I": "institute institutes institution",
    "C": "center clinic clinica",
    "K": "college",
    "S": "school faculty",
    "F": "inc ltd llc gmbh corp corporation company limited plc pharmaceuticals pharma therapeutics",
    "A": "academy ministry foundation council agency administration association society trust authority museum "
    "organization organisation consortium system",
    "D": "department division divisions div section sections unit units unite unidad unita unidade service servicio "
    "servico servizio servei program programs programme programa group groupe grupo laboratory chair discipline team "
    "branch office core professor director student fellow lecturer candidate equipe lehrstuhl "
    "consultant editor advisor chief researcher",
    "R": "street road rd avenue ave av avda avenida boulevard blvd drive lane way rua rue via viale calle piazza "
    "strasse box building bldg floor room suite campus plaza square district",
    "o": "of for at in the la le el a",
    "&": "and",
    "g": """medical health healthcare science research clinical clinico general central national state public
        regional municipal city county provincial community teaching affiliated academic graduate postgraduate post
        first second third fourth fifth sixth 1st 2nd 3rd 4th 5th children women peoples memorial military army
        va veterans affairs mental cancer heart eye brain dental oral nursing internal care critical intensive emergency
        family social behavioral behavioural cognitive molecular cell cellular human child adolescent preventive
        occupational environmental physical rehabilitation sport sports exercise nutrition food engineering education
        training life basic applied experimental translational biomedical biological chemical pharmaceutical veterinary
        infectious disease diseases disorders control prevention services studies development population global policy
        management key technology surgical pediatric psychiatric psychological orthopedic
        cardiovascular respiratory pulmonary vascular reproductive metabolism diabetes imaging pain trauma arts allied
        neurological comprehensive maternal obstetrics animal natural diagnostic integrative computer data aging bone
        joint work innovation outcomes trials practice primary stroke digestive liver transplantation infection
        azienda nhs irccs private cantonal government""",
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split()}
_SUBJECT = re.compile(r"(olog(y|ie|ia)|[ai]tr(y|ie|ia)|istry|[rtm]ics|physics|surgery|therapy|macy|omy|science)s?$")
_STREET = re.compile(r"(strasse|str|straat|laan|gatan|vagen|vej|weg|platz)$")


@lru_cache(maxsize=1 << 17)
def plain(word: str) -> str:
    """In lower case, without accents or punctuation, and in English. It can be several words, or none."""
    letters = re.sub(r"^(d|l|dell)'|['.`]", "", anyascii(word).lower().replace("&", " and "))
    return " ".join(_ENGLISH.get(piece, piece) for piece in re.findall("[a-z0-9]+", letters))


@lru_cache(maxsize=1 << 17)
def role(word: str) -> str:
    """The letter of a plain word. One of several pieces plays the weightiest of their roles."""
    if " " in word:
        return min(map(role, word.split()), key="UHKICSFADR0ng&o".index)
    if word in _ROLE_OF or not word:
        return _ROLE_OF.get(word, "o")
    return "0" if not word.isalpha() else "g" if _SUBJECT.search(word) else "R" if _STREET.search(word) else "n"


def plain_text(text: str) -> str:
    return " ".join(filter(None, map(plain, text.split())))
