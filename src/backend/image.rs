//! A picture of a screen or a window.

/// Three bytes to a pixel, row by row.
pub struct Image {
    pub width: usize,
    pub height: usize,
    pub rgb: Vec<u8>,
}

impl Image {
    /// Each pixel is the mean of a square with this side.
    pub fn shrunk(&self, side: usize) -> Self {
        let width = self.width / side;
        let height = self.height / side;
        let mean = |at: usize| {
            let x = at / 3 % width * side;
            let y = at / 3 / width * side;
            let channel = at % 3;
            let square = (0..side * side).map(|index| {
                usize::from(
                    self.rgb[((y + index / side) * self.width + x + index % side) * 3 + channel],
                )
            });
            (square.sum::<usize>() / (side * side)) as u8
        };
        Self { width, height, rgb: (0..width * height * 3).map(mean).collect() }
    }

    pub fn to_png(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        encoder
            .write_header()
            .and_then(|mut writer| writer.write_image_data(&self.rgb))
            .expect("the size fits the pixels");
        bytes
    }
}
