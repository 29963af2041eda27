# From the repository's root: conda env create -f environment.yml (or micromamba create -f environment.yml).
# The versions are those that work beside NILMTK; docs/nilmtk.md says why, and has the steps to add it.
name: nilm-tf
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - numpy=1.26
  - pandas=2.2
  - six
  - pip
  # TensorFlow comes from its makers' wheels. The first two pins are repeated so that pip cannot lift them.
  - pip:
      - numpy<2
      - pandas==2.2.*
      - pyarrow<23
      - tensorflow<2.22
      - --editable .
