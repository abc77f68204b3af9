# Snakemake owns the graph and decides what is out of date, source audio included, so both stages always ask it.
# DVC versions and shares what it made. Without `persist`, DVC would delete that before each run.
stages:
  corrupt:
    cmd: spoofgauge run shards
    always_changed: true
    params:
      - params.yaml:
    outs:
      - data/manifests: { persist: true }
      - data/shards: { persist: true }
      - data/quality: { persist: true }
  evaluate:
    cmd: spoofgauge run
    always_changed: true
    deps:
      - data/manifests
    params:
      - params.yaml:
    outs:
      - data/checkpoints: { persist: true }
      - data/scores: { persist: true }
      - results/figures: { persist: true }
      - results/tables: { persist: true }
      - results/report.html: { persist: true }
      - results/clips.parquet: { persist: true }
      - results/metrics.csv: { cache: false, persist: true }
      - results/training: { cache: false, persist: true }
    metrics:
      - results/summary.json: { cache: false, persist: true }

plots:
  - results/metrics.csv: { template: scatter, x: visqol, y: eer, title: EER against quality }
  - results/training: { x: epoch, y: [train_loss, validation_loss, validation_eer] }
