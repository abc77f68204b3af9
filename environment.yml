# conda env create --file environment.yml
# The packages come from pip, at the versions that `make demo` installs: conda's PyAV is built against
# another FFmpeg, whose codecs could give other audio.
name: spoofgauge
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .
