"""The labyrinth's mean shape and its modes of variation, and their fit to a segmentation."""

from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from radseg.exams.temporal_bone.surface import Surface
from radseg.geometry.fitting import rigid_fit
from radseg.imaging.grid import transform

_MESHES = "temporal/cambridge_labyrinths/labyrinths.npz"
_EVERY, _MODES = 8, 20
_NOISE_MM = 1.2  # Neighbouring vertices err together, so each counts for less than it seems.


@dataclass(frozen=True, eq=False)
class Fit:
    pose: np.ndarray  # Rigid, from the ear's frame.
    vertices: np.ndarray
    misfits: np.ndarray  # From each vertex to the segmented surface, in millimetres.
    scale: float

    @property
    def is_close(self) -> bool:
        return bool(np.median(self.misfits) < 0.4)


@dataclass(frozen=True, eq=False)
class ShapeModel:
    mean: np.ndarray  # [vertex, 3]
    modes: np.ndarray  # [mode, vertex, 3], each one standard deviation long.
    parts: np.ndarray  # Each vertex's class.
    normals: np.ndarray  # Of the mean shape, outward.

    def fit(self, classes: np.ndarray, index_to_space: np.ndarray, *, mirrored: bool = False) -> Fit | None:
        """None if too little of a labyrinth is there."""
        surface = Surface.of(classes, index_to_space)
        if len(surface.middles) < 3:
            return None
        ours = np.array([self.mean[self.parts == part].mean(0) for part in surface.middles])
        matrix, shape = rigid_fit(ours, np.array(list(surface.middles.values())), mirrored=mirrored), self.mean
        tree = KDTree(surface.places, 32, balanced_tree=False)
        for step in range(24):
            placed = transform(matrix, shape)
            # What is missing from the segmentation must not pull the shape along.
            distances, nearest = tree.query(placed, distance_upper_bound=3 if step < 8 else 0.8)
            targets = np.where(np.isfinite(distances)[:, None], surface.places.take(nearest, 0, mode="clip"), placed)
            matrix = rigid_fit(shape, targets, mirrored=mirrored, scaled=step > 3)
            if step > 7:
                shape = self._nearest_shape(transform(np.linalg.inv(matrix), targets))
        placed = transform(matrix, shape)
        pose = rigid_fit(self.mean, placed, mirrored=mirrored)
        return Fit(pose, placed, tree.query(placed)[0], float(np.linalg.norm(matrix[:3, 0])))

    def _nearest_shape(self, vertices: np.ndarray) -> np.ndarray:
        # No matrix products: numpy's threads would wake for them, and then compete with torch's.
        weights = np.einsum("mv,v", self._solver, (vertices - self.mean).ravel())
        return self.mean + np.einsum("m,mva->va", weights.clip(-3, 3), self.modes)

    @cached_property
    def _solver(self) -> np.ndarray:
        modes = self.modes.reshape(len(self.modes), -1)
        return np.linalg.solve(modes @ modes.T + _NOISE_MM**2 * np.eye(len(modes)), modes)

    def carried(self, fit: Fit, points: np.ndarray) -> np.ndarray:
        """Points of the mean ear, moved as the surface around them has moved."""
        weights = np.exp(-np.square(points[:, None] - self.mean).sum(-1) / 2)
        moves = fit.vertices - transform(fit.pose, self.mean)
        return np.asarray(transform(fit.pose, points) + weights @ moves / weights.sum(1, keepdims=True))

    def save(self, path: Path) -> None:
        np.savez_compressed(
            path,
            mean=self.mean.astype("f4"),
            modes=self.modes.astype("f2"),
            parts=self.parts,
            normals=self.normals.astype("f2"),
        )


@cache
def bundled_shape_model() -> ShapeModel:
    with (files("radseg.resources") / "labyrinth-shape.npz").open("rb") as file, np.load(file) as stored:
        return ShapeModel(
            stored["mean"].astype(float),
            stored["modes"].astype(float),
            stored["parts"],
            stored["normals"].astype(float),
        )


def aligned_meshes(data: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every valid labyrinth laid on the mean one, that mean, and each vertex's class."""
    with np.load(data / _MESHES) as stored:
        mean, valid = stored["mean_right"][::_EVERY].astype(float), ~stored["invalid"]
        meshes = zip(
            stored["vertices"][valid, ::_EVERY].astype(float), stored["mirrored_vs_canonical"][valid], strict=True
        )
        aligned = [transform(rigid_fit(mesh, mean, mirrored=left), mesh) for mesh, left in meshes]
        return np.array(aligned), mean, stored["vertex_part"][::_EVERY]


def learn_shape_model(data: Path) -> ShapeModel:
    meshes, mean, parts = aligned_meshes(data)
    _, strengths, modes = np.linalg.svd((meshes - mean).reshape(len(meshes), -1), full_matrices=False)
    scaled = modes[:_MODES] * strengths[:_MODES, None] / np.sqrt(len(meshes))
    return ShapeModel(mean, scaled.reshape(_MODES, -1, 3), parts, _normals(data))


def _normals(data: Path) -> np.ndarray:
    with np.load(data / _MESHES) as stored:
        vertices, faces = stored["mean_right"].astype(float), stored["faces"]
    first, second, third = vertices[faces.T]
    crossed, normals = np.cross(second - first, third - first), np.zeros_like(vertices)
    np.add.at(normals, faces, crossed[:, None] * np.sign((crossed * first).sum()))
    return (normals / np.linalg.norm(normals, axis=1, keepdims=True))[::_EVERY]
