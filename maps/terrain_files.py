"""Terrain from any mix of .hgt tiles and GeoTIFFs.

The finest file lends its grid to all. Files on that grid are copied into it unchanged, and others
are interpolated. Where files overlap, the finest that has a height wins. Ground that none of them
knows is NaN, and outside `Terrain.coverage`, as is ground that they know too coarsely.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike
from scipy import ndimage
from shapely.geometry.base import BaseGeometry

from maps import relief
from maps.arrays import Bools, Floats, Heights, Ints
from maps.errors import MapError
from maps.hgt import hgt_name, open_hgt
from maps.projection import Bounds, Projection
from maps.terrain import MESH_M, Terrain, squares_where
from maps.tile import Tile, check_size
from maps.voids import LOWEST_POLDER_M, fill_small_voids, mark_sea_beds, mark_undeclared_voids

_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_ALIGNED = 1e-3  # of a cell
_MOST_VOID_EDGES = 40_000
_BATCH = 1_000_000  # cells resampled at a time


class _Piece(NamedTuple):
    """The part of a tile that is wanted."""

    tile: Tile
    rows: slice
    columns: slice

    @property
    def first(self) -> Ints:
        return np.array([self.rows.start, self.columns.start])

    @property
    def last(self) -> Ints:
        return np.array([self.rows.stop - 1, self.columns.stop - 1])

    @property
    def is_coarse(self) -> bool:
        return bool(self.tile.spacing_m.max() > relief.FINE_M)

    def heights_m(self) -> Heights:
        check_size(self.tile.path, *(self.last - self.first + 1))
        heights_m = self.tile.read(self.rows, self.columns)
        mark_undeclared_voids(heights_m)
        return heights_m

    def unseen_m(self) -> Heights:
        return relief.unseen_m(self.heights_m(), self.tile.spacing_m.max())


def read_terrain(
    paths: Sequence[Path], projection: Projection, bounds: Bounds, pads_xy: ArrayLike = (0, 0)
) -> Terrain:
    """The terrain within `bounds`. Its `remarks` are for the operator to see."""
    named = ", ".join(map(str, paths)) or "terrain"
    area = f"the area round {projection.lat:.4f}, {projection.lon:.4f}"
    try:
        pieces = _pieces([open_tile(path, projection) for path in paths], bounds)
        if not pieces:
            raise MapError(
                f"{named}: no tile covers {area}; add {hgt_name(projection)} or a GeoTIFF of it"
            )
        heights_m, first = _mosaic(pieces, _Piece.heights_m)
        unseen_m = np.zeros((1, 1), np.float32)
        if any(piece.is_coarse for piece in pieces):
            unseen_m, _ = _mosaic(pieces, _Piece.unseen_m)
    except OSError as error:
        raise _unreadable(error) from error
    base = pieces[0].tile
    pads = np.nan_to_num(base.to_cell(np.reshape(pads_xy, (-1, 2))) - first, posinf=-2, neginf=-2)
    flooded = mark_sea_beds(heights_m, pads)
    if np.isnan(heights_m).all():
        raise MapError(f"{named}: every height is void in {area}; use another source")

    fill_small_voids(heights_m, base.spacing_m)
    unknown = np.isnan(heights_m) | (unseen_m > relief.MOST_UNSEEN_M)
    known = _known_cells(unknown).segmentize(MESH_M / base.spacing_m.max())
    coverage = shapely.transform(known, lambda cells: base.to_xy(cells + first))
    terrain = Terrain.from_raster(heights_m, lambda xy: base.to_cell(xy) - first, bounds, coverage)
    allowance_m = np.ceil(np.nanmax(unseen_m.clip(max=relief.MOST_UNSEEN_M)))
    terrain = replace(terrain, unseen_m=float(allowance_m))
    return replace(terrain, remarks=tuple(_remarks(pieces, terrain, bounds, flooded)))


def open_tile(path: Path, projection: Projection) -> Tile:
    try:
        with path.open("rb") as file:
            if file.read(4) not in _TIFF_SIGNATURES:
                return open_hgt(path, projection)
    except OSError as error:
        raise _unreadable(error) from error
    from maps.geotiff import open_geotiff  # rasterio is slow to import

    return open_geotiff(path, projection)


def _unreadable(error: OSError) -> MapError:
    return MapError(
        f"{error.filename}: cannot read this terrain file ({error.strerror}); check the path"
    )


def _pieces(tiles: list[Tile], bounds: Bounds) -> list[_Piece]:
    """Finest first, and otherwise in the order given."""
    pieces = [_Piece(tile, *window) for tile in tiles if (window := tile.window(bounds))]
    for tile, _, _ in pieces:
        if tile.crs.is_geographic and tile.projection.pole_within(bounds):
            raise MapError(
                f"{tile.path}: a grid in degrees cannot span a pole; use a polar projection"
            )
    return sorted(pieces, key=lambda piece: round(piece.tile.spacing_m.prod(), 1))


def _mosaic(pieces: list[_Piece], read: Callable[[_Piece], Heights]) -> tuple[Heights, Ints]:
    """What is read, on the grid of the first piece, and the cell of that grid where it starts."""
    base = pieces[0].tile
    extents = np.array([_extent(piece, base) for piece in pieces])
    first, last = extents[:, 0].min(axis=0), extents[:, 1].max(axis=0)
    check_size(base.path, *(last - first + 1))
    mosaic = np.full(last - first + 1, np.nan, np.float32)
    for piece, (start, end) in zip(pieces, extents, strict=True):
        heights_m = read(piece)
        if not _is_aligned(piece, base, start, end):
            heights_m = _resampled(heights_m, piece, base, start, end)
        place = mosaic[tuple(map(slice, start - first, end - first + 1))]
        np.copyto(place, heights_m, where=np.isnan(place))
    return mosaic, first


def _extent(piece: _Piece, base: Tile) -> Ints:
    """The first and last cells of the base grid that a piece reaches."""
    low, high = piece.first - piece.tile.overhang, piece.last + piece.tile.overhang
    outline = shapely.box(*low, *high).segmentize((high - low).max() / 50)
    rim = base.to_cell(piece.tile.to_xy(shapely.get_coordinates(outline)))
    return np.array([np.ceil(rim.min(axis=0) - _ALIGNED), (rim.max(axis=0) + _ALIGNED) // 1], int)


def _is_aligned(piece: _Piece, base: Tile, start: Ints, end: Ints) -> bool:
    own, shared = np.array([piece.first, piece.last]), np.array([start, end])
    own, shared = (np.array([*each, (each[0, 0], each[1, 1])]) for each in (own, shared))
    same_size = (end - start == piece.last - piece.first).all()
    return bool(same_size and np.abs(base.to_cell(piece.tile.to_xy(own)) - shared).max() < _ALIGNED)


def _resampled(heights_m: Heights, piece: _Piece, base: Tile, start: Ints, end: Ints) -> Heights:
    """Bilinearly, onto the base grid from `start` to `end`."""
    shape, last = end - start + 1, (piece.last - piece.first)[:, None]
    # Projecting every cell would take minutes, so the mapping is interpolated from a mesh.
    nodes = np.ceil(shape * base.spacing_m / MESH_M * 4).astype(int) + 1
    axes = np.meshgrid(*map(np.linspace, start, end, nodes), indexing="ij")
    mesh = np.moveaxis(piece.tile.to_cell(base.to_xy(np.stack(axes, -1))) - piece.first, -1, 0)
    nodes_per_cell = ((nodes - 1) / np.maximum(shape - 1, 1))[:, None]
    resampled = np.empty(shape.prod(), np.float32)
    for done in range(0, len(resampled), _BATCH):
        batch = np.arange(done, min(done + _BATCH, len(resampled)))
        on_mesh = np.array(np.divmod(batch, shape[1])) * nodes_per_cell
        cells = np.array([_interpolated(each, on_mesh) for each in mesh])
        beyond = (np.maximum(-cells, cells - last) > piece.tile.overhang + _ALIGNED).any(axis=0)
        resampled[batch] = np.where(beyond, np.nan, _interpolated(heights_m, cells))
    return resampled.reshape(shape)


def _interpolated(values: Floats | Heights, cells: Floats) -> Floats:
    return np.asarray(ndimage.map_coordinates(values, cells, order=1, mode="nearest"))


def _known_cells(void: Bools) -> BaseGeometry:
    """The area in (row, column) that has a height at every corner, or a little less."""
    rows, columns = void.shape
    unknown, size = void[:-1, :-1] | void[:-1, 1:] | void[1:, :-1] | void[1:, 1:], 1
    while np.count_nonzero(np.diff(unknown, axis=1)) > _MOST_VOID_EDGES:
        for axis in (0, 1):  # too intricate to draw, so draw it in larger squares
            unknown = np.logical_or.reduceat(unknown, range(0, unknown.shape[axis], 2), axis)
        size *= 2
    holes = shapely.transform(squares_where(unknown), lambda cells: cells * size)
    return shapely.box(0, 0, rows - 1, columns - 1).difference(holes)


def _remarks(
    pieces: list[_Piece], terrain: Terrain, bounds: Bounds, flooded: bool
) -> Iterator[str]:
    for piece in pieces:
        if piece.is_coarse and terrain.unseen_m:
            yield (
                f"{piece.tile.path.name}: heights {piece.tile.spacing_m.max():.0f} m apart are too "
                f"coarse to show every hill, so flights keep {terrain.unseen_m:g} m higher and "
                "stay off ground that may hide more"
            )
    area = shapely.box(*bounds)
    unknown = area.difference(terrain.coverage).area / area.area
    if unknown >= 0.01:
        yield f"{unknown:.0%} of the area has no usable terrain, and is not flown over"
    if flooded:
        yield (
            f"ground below {LOWEST_POLDER_M:g} m with no pad on it may be a sea bed, and is taken "
            "as unknown; to cross water, use terrain that gives its surface"
        )
