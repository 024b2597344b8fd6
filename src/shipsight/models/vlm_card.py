"""The shape of a visual-language model, and its `model.json`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from shipsight.models.folder import FORMAT_VERSION

Positive = Annotated[int, Meta(gt=0)]


class EncoderSpec(Struct, forbid_unknown_fields=True):
    name: str
    """A CLIP, SigLIP or DINOv2 model on Hugging Face, or its folder."""
    scales: Annotated[list[Positive], Meta(min_length=1)]
    """The sides that a picture is resized to. A tile is seen at the last alone."""
    strip: bool = False
    """Whether it also sees a strip along the picture's main axis, which turns a hull level."""


class Architecture(Struct, forbid_unknown_fields=True):
    language_model: str
    encoders: Annotated[list[EncoderSpec], Meta(min_length=1)]
    grid: Positive
    """The visual tokens along each side of the image."""
    lora_rank: Positive
    lora_layers: Positive
    """Counted from the top."""
    bias_and_scale: bool = True
    projector: Literal["linear", "mlp"] = "linear"
    summary_tokens: Annotated[int, Meta(ge=0)] = 0
    """Further tokens, about the picture as a whole."""
    type_slots: Annotated[int, Meta(ge=0)] = 0
    """The most types whose odds the projector reads from the summary and passes on with it."""
    loudness: Annotated[float, Meta(gt=0)] = 1
    """Multiplies the visual tokens. Loud ones outlast what the language model's layers add to them."""
    backbone_scales: list[Positive] = []
    """The sides at which the fast detector's backbone sees the image, as one more frozen encoder."""
    tile: Positive | None = None
    """The side of the tiles that ships are sought in. Without it, the whole image is one view."""
    coordinate_step: Annotated[float, Meta(ge=0.001)] | None = None
    """If set, each coordinate is one token, at this spacing. Otherwise it is spelt in digits."""
    shortcuts: bool = False
    """Paths from the projector to the logits, which need a backbone, a summary and coordinate tokens."""
    prompt: str = "USER: {} ASSISTANT:"
    scorer: str = "google/siglip-base-patch16-224"

    @property
    def visual_tokens(self) -> int:
        return self.grid**2 + self.summary_tokens

    def __post_init__(self) -> None:
        if any(side % 32 or side % (8 * self.grid) for side in self.backbone_scales):
            raise ValueError("each of backbone_scales must be a multiple of 32, and of 8 times the grid")
        if bool(self.type_slots) != bool(self.summary_tokens):
            raise ValueError("type_slots and summary_tokens need each other")
        if self.shortcuts and not (self.backbone_scales and self.summary_tokens and self.coordinate_step):
            raise ValueError("shortcuts need backbone_scales, summary_tokens and coordinate_step")


class VlmCard(Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    kind: Literal["vlm"] = "vlm"
    architecture: Architecture
    preprocessing: Literal["uint8-rgb-stretched"] = "uint8-rgb-stretched"
    classes: list[str] = field(default_factory=list)
    """The types that it was taught, in the order of their slots."""
    reasons: bool = True
    """Whether its dialogues went through the features and conditions before their verdicts."""
    min_confidence: Annotated[float, Meta(ge=0, le=1)] = 0.5
    min_score: Annotated[float, Meta(ge=0, le=1)] = 0.1
    calibration: dict[str, float] = field(default_factory=dict)
    """The weight of the scorer's similarity to each text, with the intercept under ""."""
    commands: list[str] = field(default_factory=list)
    validation: dict[str, dict[str, int | float]] = field(default_factory=dict)
