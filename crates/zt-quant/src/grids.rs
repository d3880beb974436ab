//! The grids of ggml's `iq` types, which are part of those formats' definition.
//!
//! The points are those of the `gguf` package (MIT licence, the ggml authors). Each file lists
//! them in order, as one digit for each coordinate, which picks one of the grid's levels.

pub(crate) static IQ1: [[i8; 8]; 2048] = parse(include_bytes!("grids/iq1.txt"), &[-1, 0, 1]);
pub(crate) static IQ2_XXS: [[i8; 8]; 256] =
    parse(include_bytes!("grids/iq2_xxs.txt"), &[8, 25, 43]);
pub(crate) static IQ2_XS: [[i8; 8]; 512] = parse(include_bytes!("grids/iq2_xs.txt"), &[8, 25, 43]);
pub(crate) static IQ2_S: [[i8; 8]; 1024] = parse(include_bytes!("grids/iq2_s.txt"), &[8, 25, 43]);
pub(crate) static IQ3_XXS: [[i8; 4]; 256] =
    parse(include_bytes!("grids/iq3_xxs.txt"), &[4, 12, 20, 28, 36, 44, 52, 62]);
pub(crate) static IQ3_S: [[i8; 4]; 512] =
    parse(include_bytes!("grids/iq3_s.txt"), &[1, 3, 5, 7, 9, 11, 13, 15]);

const fn parse<const WIDTH: usize, const N: usize>(
    mut text: &[u8],
    levels: &[i8],
) -> [[i8; WIDTH]; N] {
    let mut points = [[0; WIDTH]; N];
    let mut count = 0;
    while let [character, rest @ ..] = text {
        if character.is_ascii_digit() {
            points[count / WIDTH][count % WIDTH] = levels[(*character - b'0') as usize];
            count += 1;
        }
        text = rest;
    }
    assert!(count == WIDTH * N);
    points
}
