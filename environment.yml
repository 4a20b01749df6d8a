# From the root of a clone: conda env create -f environment.yml && conda activate lddmlib
name: lddmlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - cloudpickle>=3
  - cycler>=0.11
  - filelock>=3.15
  - ipykernel>=6.29.3
  - ipython>=8.20
  - ipywidgets>=8.1
  - jinja2>=3.1
  - joblib>=1.5
  - jupyter_client>=8.6
  - jupyterlab>=4.2
  - matplotlib-base>=3.9
  - nbclient>=0.10
  - nbconvert>=7.16
  - nbformat>=5.10
  - numba>=0.61
  - numpy>=2.0
  - pandas>=2.2.2
  - papermill>=2.6
  - pillow>=10
  - pooch>=1.8
  - psutil>=5.9.4
  - scikit-learn>=1.8
  - scipy>=1.13
  - seaborn>=0.13
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - nbval>=0.11  # to check the notebooks
  - pip
  - pip:
      - -e .  # lddmlib itself, and what conda-forge lacks: unlzw3 and a recent python-calamine
