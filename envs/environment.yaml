# What the jobs import, for `--software-deployment-method conda`. Snakemake and complabel stay outside.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - charset-normalizer=3
  - jinja2=3.1
  - liac-arff=2.5.0
  - markdown-it-py=4
  - markupsafe
  - matplotlib-base=3.11
  - numba=0.68
  - numpy=2.4
  - openpyxl=3.1
  - pandas=3
  - pyarrow
  - pydantic=2
  - pytorch-cpu=2.13
  - pyyaml=6
  - requests=2
  - scikit-learn=1.9
  - scipy=1.17
  - tenacity=9
  - tqdm=4
  - urllib3=2
  - pip
  - pip:
      - ncompress==1.0.2 # conda-forge does not have it
      - openml==0.15.1 # conda-forge's build demands NumPy 1
