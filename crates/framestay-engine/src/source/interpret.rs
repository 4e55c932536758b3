//! Making a decoder's frames ones that the kernels can read, with nothing about their colour left open.

use framestay_av::{self as av, Reformatter, Stream};
use framestay_core::color::{Color, ColorTags, Range};
use framestay_core::pixel::PictureFormat;
use framestay_core::size::Size;

/// Interprets the frames of one stream.
pub struct Interpreter {
    container: ColorTags,
    /// Missing tags are guessed from the first frame's size, so that a change of size is not one of colour.
    first_size: Option<Size>,
    /// Whether the frames are reshaped, which makes them HDR10 whatever their tags say.
    reshapes: bool,
    reformatter: Reformatter,
}

impl Interpreter {
    pub fn new(stream: &Stream, first_size: Option<Size>, reshapes: bool) -> Self {
        Self {
            container: stream.color(),
            first_size,
            reshapes,
            reformatter: Reformatter::default(),
        }
    }

    /// In a job that `keeps_alpha`, pictures are not laid over black.
    pub fn keeping_alpha(mut self, keeps_alpha: bool) -> Self {
        self.reformatter.keeps_hidden_colours = keeps_alpha;
        self
    }

    /// Where it `is_exact`, RGB becomes Y'CbCr of 16 bits.
    pub fn with_exact_rgb(mut self, is_exact: bool) -> Self {
        self.reformatter.is_exact = is_exact;
        self
    }

    /// A frame's colour tags. Where they disagree with the container's, the bitstream's win.
    pub fn tags(&self, frame: &av::Frame) -> av::Result<ColorTags> {
        if !self.reshapes {
            return Ok(frame.color()?.or(self.container));
        }
        let ColorTags { chroma_location, .. } =
            frame.color().unwrap_or_default().or(self.container);
        Ok(ColorTags { chroma_location, range: Some(Range::Full), ..Color::HDR10.into() })
    }

    /// The frame, converted if need be, and its format.
    pub fn interpret(&mut self, frame: av::Frame) -> Result<(av::Frame, PictureFormat), String> {
        let size =
            frame.size().within_limits().map_err(|large| format!("its picture is {large}"))?;
        let tags = self.tags(&frame).map_err(|error| error.to_string())?;
        let readable =
            if frame.is_surface() { frame.pixel().is_some() } else { frame.planes().is_some() };
        let (frame, tags) = if readable {
            (frame, tags)
        } else {
            self.reformatter.convert(&frame, tags).map_err(|error| error.to_string())?
        };

        let pixel = frame.pixel().ok_or_else(|| {
            format!("its pixel format, {}, is not supported", frame.format_name())
        })?;
        Ok((
            frame,
            PictureFormat {
                size,
                pixel,
                color: tags.resolve(*self.first_size.get_or_insert(size)),
            },
        ))
    }
}
