"""What the network finds on a slice that has the patient's front on the left."""

MODEL = "pelvic-mri"
PUBIC_POINTS = ("pubis_superior", "pubis_posterior", "pubis_inferior")
COCCYGEAL_POINTS = ("sacrococcygeal_joint", "last_coccygeal_joint", "coccyx_tip")
BONY_POINTS = (*PUBIC_POINTS, "promontory", *COCCYGEAL_POINTS)
ORGAN_POINTS = ("bladder_base", "cervix", "anorectal_junction")
POINTS = (*BONY_POINTS, *ORGAN_POINTS)
OUTLINES = ("pubic_bone", "sacrum", "bladder")

VIEW_MM = 0.9
HEAT = slice(0, len(POINTS))
MASKS = slice(HEAT.stop, HEAT.stop + len(OUTLINES))
OFF_MIDLINE = MASKS.stop  # In centimetres.
LOG_SCALE = OFF_MIDLINE + 1  # Three times the log of the view's pixel over VIEW_MM.
COUNT = LOG_SCALE + 1
