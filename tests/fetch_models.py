"""Download the models that tests use. Without them, those tests skip: python -m tests.fetch_models"""

from spoofgauge import SpoofgaugeError
from spoofgauge.storage.weights import Weights

MODELS = ("kyutai/mimi", "openai/whisper-tiny", "facebook/wav2vec2-base-960h", "facebook/w2v-bert-2.0")

if __name__ == "__main__":
    for model in MODELS:
        try:
            Weights(model).fetch()
        except SpoofgaugeError as error:
            print(f"Tests that need {model} will skip: {error}")
