"""Names, colours and codes."""

from radseg.core.exam import Structure
from radseg.imaging.manoeuvres import MANOEUVRES

UNTAGGED = "series"
ROLES = (UNTAGGED, *MANOEUVRES, "strain2", "evacuation2", "evacuation3")
PUBIC_BONE = "pubic_bone"
STRUCTURES = {PUBIC_BONE: Structure((1.0, 0.85, 0.2), "82561000", "Symphysis pubis")}
TO_PLACE = {
    "pubis_inferior": "The lower end of the symphysis's long axis.",
    "pubis_superior": "The upper end of the symphysis's long axis.",
    "last_coccygeal_joint": "The front edge of the last joint of the coccyx.",
    "bladder_base": "The lowest point of the bladder's lumen.",
    "cervix": "The lowest edge of the anterior lip, or the vault after hysterectomy.",
    "anorectal_junction": "Where the rectum's back wall bends into the anal canal.",
    "promontory": "The upper front corner of S1.",
    "pubis_posterior": "The point of the pubis's back surface that is nearest the promontory.",
    "sacrococcygeal_joint": "The front edge of the joint between sacrum and coccyx.",
    "coccyx_tip": "The end of the coccyx.",
    "peritoneum_lowest": "The lowest point of the peritoneal sac or of the bowel in it.",
    "rectal_wall": "A point on the rectum's back wall, 2 to 3 cm above the junction.",
    "anal_canal": "A point down the anal canal from the junction, along its axis.",
    "rectocele": "The furthest point of the bulge of the rectum's front wall.",
    "anal_front_upper": "The top of the anal canal's front wall.",
    "anal_front_lower": "The bottom of the anal canal's front wall.",
}
PCL_ENDS = ("last_coccygeal_joint", "coccyx_tip", "sacrococcygeal_joint")
CLICKS = {
    "pubis_click": "the middle of the pubic bone",
    "promontory_click": "the promontory",
    "coccyx_click": "the tip of the coccyx",
}
