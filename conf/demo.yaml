# `make demo` fetches these files and runs this. One year and a small model keep it to minutes on a laptop.
title: "Which network shows which topics? A demo on PubMed"
warehouse: ../out/demo/warehouse
inputs:
  pubmed: ../out/demo/data/pubmed*.xml.gz
  mesh: ../out/demo/data/descriptors.xml.gz
corpus:
  years: [1978, 1978]
text:
  model: sentence-transformers/all-MiniLM-L6-v2
