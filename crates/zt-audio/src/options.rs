//! The options of a format that is only read.

/// Defines a format whose one option is its [`Sampling`](crate::Sampling).
macro_rules! sampled_format {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default)]
        pub struct $name {
            sampling: $crate::sampling::Sampling,
        }

        impl $name {
            /// Reads all of the audio, as it is stored.
            pub fn new() -> Self {
                Self::default()
            }

            /// Sets the window, rate and mix that are read.
            #[must_use]
            pub fn sampling(self, sampling: $crate::sampling::Sampling) -> Self {
                Self { sampling }
            }
        }
    };
}

pub(crate) use sampled_format;
