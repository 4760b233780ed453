# What .ci/run and the CI workflow install from conda-forge. Firefox needs alsa-lib and gtk3.
name: tools
channels: [conda-forge]
dependencies:
  - actionlint=1.7.12
  - alsa-lib
  - cargo-deny=0.19.0
  - firefox=157.0
  - geckodriver=0.37.1
  - git-lfs=3.7.1
  - gtk3=3.24
  - jq=1.8.1
  - kubernetes-helm=4.2.0
  - mypy=2.3.0
  - pre-commit=4.7.0
  - ruff=0.16.9
  - shellcheck=0.11.0
  - sysroot_linux-64=2.39
