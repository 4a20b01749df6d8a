# From the root of a clone: conda env create -f environment.yml && conda activate lddmlib
name: lddmlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - ipykernel>=6.29,<8
  - ipywidgets>=8.1,<9
  - joblib>=1.4,<2
  - jupyterlab>=4.2,<5
  - matplotlib-base>=3.9,<4
  - nbval>=0.11,<0.12
  - numba>=0.61,<1
  - numpy>=2.0,<2.5
  - pandas>=2.2,<4
  - papermill>=2.6,<3
  - scikit-learn>=1.6,<1.10
  - scipy>=1.13,<1.18
  - seaborn>=0.13,<0.14
  - pip
  - pip:
      - -e .  # lddmlib itself, and its few small dependencies
