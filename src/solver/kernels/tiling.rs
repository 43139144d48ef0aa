//! Games like Cram: a move places a tile on free cells. A board of up to 8 by 8 is one word, a byte to a row.
//! No tile spans two regions, and turning a region changes nothing, so each option is a sum of canonical regions.

use super::simd::vectorised;
use crate::math::integer::set_bits;
use crate::solver::{Options, Part};

const LEFT_COLUMN: u64 = 0x0101_0101_0101_0101;

pub struct Tiling {
    /// Each turn and flip of each tile, in the corner, with the cells at which that corner may lie.
    tiles: Vec<(u64, u64)>,
    fewest_cells: u32,
}

#[inline(always)]
fn columns(board: u64) -> u8 {
    let half = board | board >> 32;
    let quarter = half | half >> 16;
    (quarter | quarter >> 8) as u8
}

#[inline(always)]
fn cornered(board: u64) -> u64 {
    board >> ((board.trailing_zeros() & !7) + columns(board).trailing_zeros())
}

/// Swaps blocks across the diagonal: of four by four, then two by two, then single cells.
#[inline(always)]
fn transposed(board: u64) -> u64 {
    [(28, 0x0000_0000_f0f0_f0f0), (14, 0x0000_cccc_0000_cccc), (7, 0x00aa_00aa_00aa_00aa)].into_iter().fold(
        board,
        |board, (shift, mask): (u32, u64)| {
            let differ = (board ^ board >> shift) & mask;
            board ^ differ ^ differ << shift
        },
    )
}

/// The eight turns and flips of a board that is not empty, each in the corner.
#[inline(always)]
fn images(board: u64) -> [u64; 8] {
    let upright = cornered(board);
    let (below, right) = (upright.leading_zeros() & !7, columns(upright).leading_zeros());
    let mirrored = upright.reverse_bits() >> right;
    let (a, b, c, d) = (upright, upright.swap_bytes() >> below, mirrored >> below, mirrored.swap_bytes());
    [a, b, c, d, transposed(a), transposed(b), transposed(c), transposed(d)]
}

/// The region of a board's first cell.
#[inline(always)]
fn first_region(board: u64) -> u64 {
    let mut region = board & board.wrapping_neg();
    loop {
        let sideways = (region << 1 & !LEFT_COLUMN) | (region & !LEFT_COLUMN) >> 1;
        let grown = (region | sideways | region << 8 | region >> 8) & board;
        if std::mem::replace(&mut region, grown) == grown {
            return region;
        }
    }
}

impl Tiling {
    /// `None` unless each tile is in one piece.
    pub fn new(shapes: &[u64]) -> Option<Tiling> {
        if shapes.iter().any(|&shape| shape == 0 || first_region(shape) != shape) {
            return None;
        }
        let corners = |tile: u64| (LEFT_COLUMN * (0xff >> columns(tile).ilog2())) >> (tile.ilog2() & !7);
        let mut tiles: Vec<(u64, u64)> =
            shapes.iter().flat_map(|&shape| images(shape)).map(|tile| (tile, corners(tile))).collect();
        tiles.sort_unstable();
        tiles.dedup();
        Some(Tiling { tiles, fewest_cells: shapes.iter().map(|shape| shape.count_ones()).min()? })
    }

    /// The key is the board. Regions too small for any tile are left out, as are twins, which cancel.
    pub fn options(&self, part: Part, options: &mut Options) {
        list(self, part, options);
    }

    #[inline(always)]
    fn list(&self, Part { family, key: board }: Part, options: &mut Options) {
        for &(tile, corners) in &self.tiles {
            for corner in set_bits(set_bits(tile).fold(corners, |fits, cell| fits & board >> cell)) {
                let (mut rest, first) = (board ^ tile << corner, options.entries.len());
                while rest != 0 {
                    let region = first_region(rest);
                    rest ^= region;
                    if region.count_ones() >= self.fewest_cells {
                        // The board lacks one corner of the 8 by 8, so some image lacks the last cell, and its top bit.
                        let part = Part { family, key: images(region).into_iter().fold(u64::MAX, u64::min) };
                        match options.entries[first..].iter().position(|twin| twin.part() == part) {
                            Some(twin) => _ = options.entries.swap_remove(first + twin),
                            None => options.push(part),
                        }
                    }
                }
                options.end_option();
            }
        }
    }
}

vectorised! {
    fn list(tiling: &Tiling, part: Part, options: &mut Options) -> () {
        tiling.list(part, options);
    }
}
