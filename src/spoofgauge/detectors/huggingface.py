"""Any audio-classification model of `transformers`, on the hub or in a folder."""

import torch
import transformers
from torch import Tensor, nn

from spoofgauge.corpora.labels import FAKE, GENUINE, class_of
from spoofgauge.detectors.huggingface_files import classifier_sample_rate
from spoofgauge.errors import SpoofgaugeError, unknown
from spoofgauge.storage.tensors import load_pretrained
from spoofgauge.storage.weights import Weights


class AudioClassifier(nn.Module):
    def __init__(self, source: str, genuine_label: str | None) -> None:
        super().__init__()
        folder = Weights(source).fetch()
        self.model = load_pretrained(
            transformers.AutoModelForAudioClassification, folder, ("masked_spec_embed",), whole=True
        )
        self.sample_rate = classifier_sample_rate(source)
        self.extractor = transformers.AutoFeatureExtractor.from_pretrained(folder, trust_remote_code=False)
        labels = [label for _, label in sorted(self.model.config.id2label.items())]
        self.genuine = genuine_index(source, labels, genuine_label)

    def score(self, windows: Tensor) -> Tensor:
        with torch.autocast(windows.device.type, enabled=False):
            features = self.extractor(list(windows.cpu().numpy()), sampling_rate=self.sample_rate, return_tensors="pt")
        logits = self.model(**features.to(windows.device)).logits.float()
        others = torch.cat([logits[:, : self.genuine], logits[:, self.genuine + 1 :]], dim=1)
        return logits[:, self.genuine] - others.logsumexp(dim=1)


def genuine_index(source: str, labels: list[str], genuine_label: str | None) -> int:
    if len(labels) < 2:
        raise SpoofgaugeError(f"{source} has a single output, so it names no classes. Wrap it as a `python` detector.")
    if genuine_label is not None:
        if genuine_label not in labels:
            raise unknown("genuine_label", genuine_label, labels)
        return labels.index(genuine_label)
    classes = [class_of(label) for label in labels]
    if classes.count(GENUINE) == 1:
        return classes.index(GENUINE)
    if len(classes) == 2 and classes.count(FAKE) == 1:
        return 1 - classes.index(FAKE)
    raise SpoofgaugeError(f"{source} has the labels {', '.join(labels)}. Say which is genuine with genuine_label.")
