"""Words of scientific prose that say nothing of its subject."""

# They end a phrase, so that "significant hearing loss" is "hearing loss". The tagger takes the foreign ones for nouns.
NEVER_IN_A_TERM = frozenset(
    """
    abstract abstracts additional aim aims al author authors available background certain conclusion conclusions
    considerable consistent copyright corresponding different due eg elsevier et etc few following former further ie
    important inc introduction last latter ltd main many more most much new next novel objective objectives other
    others overall own particular possible present previous purpose recent relevant respective result results same
    several significant similar subsequent substantial such summary unclear useful various versus via vs whereas wiley
    avec bei con dans das del dem den der des die du eine einer fur für ist la le les los mit nach para por pour que
    sur una und une von zur
    """.split()  # noqa: SIM905 - a list would take a line for each
)
# They can be part of a term, as in "case report", but are no label by themselves.
TOO_GENERAL = frozenset(
    """
    addition age amount analysis application approach area article aspect assessment association baseline basis case
    change characteristic ci comparison concentration condition context control correlation data day de decrease
    degree design development difference effect efficacy end evaluation evidence example experience factor finding
    follow-up form frequency function group hour impact improvement increase influence information interest
    investigation issue level literature majority material mean measure measurement method mg min minute ml model
    month number order outcome paper parameter part participant patient percent period point potential presence
    problem procedure process range rate ratio reduction relation relationship report research response review role
    sample score setting study subject system technique term test time total treatment trial type use value variable
    way week work year
    """.split()  # noqa: SIM905
)
# With those, the words of which a study's stop terms are made, as "large sample size" is.
ROUTINE = frozenset(
    """
    ability absence account accuracy activity adjusted adjustment advantage agreement alternative assumption
    attention average balance benefit better bias broad candidate category cause challenge chance choice class clear
    clinical cm combination common comparable comparative complete component comprehensive concept concern
    confidence consequence consideration content contrast contribution course criteria criterion cross-sectional
    current database date deviation direct direction discussion distribution dl double-blind duration early eligible
    eligibility element endpoint error estimate event examination exception exclusion existence experimental
    explanation extent fact feature female field final first focus future g general goal good great greater half
    hazard high higher hypothesis idea identification implication importance inclusion independent index indication
    individual initial insight interval item key kg kind knowledge l lack large least length light likelihood limit
    limitation limited line little long long-term low lower major male man manner marked maximum mechanism median men
    meta-analysis methodology minimum mm moderate multiple multivariate n nature need negative none normal objective
    observation observational occurrence odd odds one opportunity option outcome overview pattern people percentage
    person perspective phase pilot place placebo-controlled population positive possibility present prevalence primary
    probability profile proportion prospective protocol publication quality question random randomised randomized
    controlled reason reference regard regression relative relevance respect retrospective search second secondary
    selection series set short short-term significance single site situation size small source specific stage standard
    state statistical status step strategy strong subgroup subset support systematic third tool topic trend
    understanding unit usefulness variation variety view weight whole wide woman women world logistic linear
    act action address adjunct advance aid alteration attempt availability beneficial characteristics cohort
    complexity conduct decade definition detail difficulty disclosure effective effectiveness effort elevation english
    equivalent experiment extension feasibility formation gain gap heterogeneity implementation incidence inception
    keyword life live location loss multicenter offer onset past performance practice pre predictor progress
    recommendation record researcher return reviewer right science section severity show side similarity success
    superiority table target testing utility validity variance vitro vivo web
    january february march april june july august september october november december
    cinahl cochrane electronic embase library medline psycinfo pubmed scopus
    CI SD OR RR HR N II III IV P
    """.split()  # noqa: SIM905
)
