use zt_core::codec::{Confidence, Decoder, Layout, Output};
use zt_core::{Archive, Axis, Context, DType, Entry, ErrorKind, Format, Limits, Result, Source};

/// A format whose every file has the entries that the function gives.
struct Listing(fn(usize) -> Result<Entry>, usize);

impl Format for Listing {
    fn name(&self) -> &'static str {
        "listing"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &[]
    }

    fn sniff(&self, _: &[u8], _: &Source) -> Confidence {
        Confidence::No
    }

    fn parse(&self, _: &Source, _: &Context) -> Result<Archive> {
        let mut archive = Archive::new();
        for number in 0..self.1 {
            archive.push(self.0(number)?.with_name(&number.to_string()))?;
        }
        Ok(archive)
    }
}

impl Listing {
    /// Opens a file of 1 KiB, which may stand for the least that any may: 4 GiB.
    fn within(&self, limits: Limits) -> Archive {
        self.open(&Source::from_bytes(vec![0_u8; 1024]), &Context::new().with_limits(limits))
            .unwrap()
    }
}

struct Zeros;

impl Decoder for Zeros {
    fn decode(&self, output: &mut Output<'_>, _: &Context) -> Result<()> {
        output.rows();
        output.bytes().map(|bytes| bytes.fill(0))
    }
}

fn broadcast(shape: &[usize]) -> Result<Entry> {
    let layout = Layout::new(Source::from_bytes(vec![1_u8])).strides(vec![0; shape.len()]);
    Entry::raw("", DType::U8, shape, layout)
}

#[test]
fn entries_that_are_each_within_the_limit_add_up() {
    let decoded = |_| Entry::decoded("", DType::U8, &[1 << 30], Zeros);
    for listing in [Listing(|_| broadcast(&[1 << 30]), 5), Listing(decoded, 5)] {
        let archive = listing.within(Limits::new());
        let saved = listing.save(&archive, "no/such/folder".as_ref(), &Context::new());
        for outcome in
            [archive.verify().map(drop), listing.encode(&archive, &Context::new()).map(drop), saved]
        {
            let error = outcome.unwrap_err();
            assert!(
                error.kind() == ErrorKind::LimitExceeded && error.message().contains("together"),
                "{error}"
            );
        }
        assert_eq!(archive.entry("4").unwrap().select(..3).unwrap().read().unwrap().shape(), [3]);
        let fewer = archive.clone().with_entries(archive.entries()[1..].to_vec()).unwrap();
        fewer.check_total_bytes().unwrap();
        listing.within(Limits::new().max_decoded_bytes(5 << 30)).check_total_bytes().unwrap();
    }
}

#[test]
fn tied_weights_in_a_sidecar_and_one_vast_entry_do_not_add_up() {
    static SIDECAR: [u8; 1 << 20] = [0; 1 << 20];
    let tied = |_| {
        let sidecar = Source::from_bytes(zt_core::Bytes::from_owner(SIDECAR.as_slice()));
        Entry::raw("", DType::U8, &[1 << 20], Layout::new(sidecar))?.cast(DType::F32)
    };
    Listing(tied, 5000).within(Limits::new()).check_total_bytes().unwrap();
    let vast = Listing(|number| broadcast(&[if number == 0 { 1 << 40 } else { 9 }]), 2);
    let report = vast.within(Limits::new()).verify().unwrap();
    assert!(report.entries().map(|(_, found)| found.name()).eq(["not_checked", "decoded"]));
}

#[test]
fn max_pixels_concerns_only_pictures_and_only_reads() {
    let axes = |number| [&[Axis::Frame, Axis::Height, Axis::Width][..], &[]][number];
    let listing = Listing(|number| Ok(broadcast(&[9, 4, 5])?.with_name(&number.to_string())), 2);
    for (most, is_refused) in [(19, true), (20, false)] {
        let archive = listing.within(Limits::new().max_pixels(most));
        let [frames, array] = [0, 1].map(|at| archive.entries()[at].clone().with_axes(axes(at)));
        assert_eq!(frames.exact_shape().unwrap(), [9, 4, 5]);
        assert_eq!(frames.select("0, 0").unwrap().read().is_err(), is_refused);
        assert_eq!(Archive::from(frames).verify().is_err(), is_refused);
        array.read().unwrap();
    }
}
