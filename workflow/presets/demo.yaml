# The demo: two detectors trained on the built-in corpus, under the paper's twelve corruptions that need no weights.
# `spoofgauge list` shows every choice, and docs/parameters.md every setting.

corpora:
  demo:
    format: manifest
    path: data/demo/manifest.csv
    source: Asterisk core sounds, with fakes by Griffin-Lim, WORLD and Mimi (data/demo/CREDITS.md)
    licence: CC BY-SA 3.0

corruptions:
  gaussian_noise: [5, 10, 20, 30, 40] # SNR, dB
  background_noise: [5, 10, 20, 30, 40] # SNR, dB
  low_pass: [0.1, 0.2, 0.3, 0.4, 0.5] # cutoff, fraction of 8 kHz
  high_pass: [0.1, 0.2, 0.3, 0.4, 0.5]
  pitch_shift: [-2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2] # semitones
  time_stretch: [0.7, 0.9, 1.1, 1.3, 1.5] # speed
  echo: [0.1, 0.3, 0.5, 0.7, 0.9] # delay, s
  smooth: [6, 10, 14, 18, 22, 26] # window, samples
  replay: [perfect, high, low] # loudspeaker
  quantization: [2, 4, 6, 8, 10] # bits
  mp3: [8, 16, 24, 32, 40] # kbps
  opus: [6, 8, 16, 32, 64, 128, 256] # kbps

# What the audio would really pass through. Each detector's threshold is set there, on the validation clips.
deployment:
  conditions: ["opus:16", "mp3:32"]
  false_accept_rate: 0.1 # a stricter target needs more validation clips than the demo has
  require: { miss_rate: 0.25 } # what `spoofgauge check` demands

# The published recipes suit 20,000 training clips. These suit 328.
detectors:
  lfcc_lcnn:
    architecture: lfcc_lcnn
    train: { epochs: 8, batch_size: 8, learning_rate: 1.0e-3, genuine_weight: 0.5, threads: 1 }
  whisper_tiny:
    architecture: whisper
    size: tiny
    train: { batch_size: 8, threads: 1 }

report: { audio: true } # these voices are public, so the page may carry them
