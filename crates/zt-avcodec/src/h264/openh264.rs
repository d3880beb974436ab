//! One run of OpenH264's encoder. Its safe wrapper offers no fixed quantizer, and logs warnings.

use std::ffi::c_int;
use std::{ptr, slice};

use openh264_sys2::source::APILoader;
use openh264_sys2::{self as sys, ISVCEncoder};
use zt_core::{Error, Result};

use super::settings::Settings;

#[derive(Debug)]
pub(super) struct Session {
    encoder: *mut ISVCEncoder,
    settings: Settings,
}

// SAFETY: the encoder has no threads of its own, and no state outside itself.
unsafe impl Send for Session {}

impl Session {
    pub(super) fn open(settings: Settings) -> Result<Self> {
        let mut this = Self { encoder: ptr::null_mut(), settings };
        // SAFETY: it writes an encoder, or leaves the pointer null.
        unsafe { APILoader::WelsCreateSVCEncoder(&mut this.encoder) };
        this.configure().ok_or_else(|| {
            Error::unsupported("the H.264 encoder does not start; is memory short?")
        })?;
        Ok(this)
    }

    pub(super) fn quantizer(&self) -> u8 {
        self.settings.quantizer
    }

    fn methods(&self) -> Option<sys::ISVCEncoderVtbl> {
        // SAFETY: an encoder starts with the address of its static table of methods.
        unsafe { self.encoder.as_ref()?.as_ref().copied() }
    }

    fn configure(&mut self) -> Option<()> {
        let (methods, mut all) = (self.methods()?, sys::SEncParamExt::default());
        let mut log_level = sys::WELS_LOG_QUIET as c_int;
        // SAFETY: the encoder exists, and that option is an `int`.
        unsafe {
            let log_level = (&raw mut log_level).cast();
            methods.SetOption?(self.encoder, sys::ENCODER_OPTION_TRACE_LEVEL, log_level);
            methods.GetDefaultParams?(self.encoder, &mut all);
        }
        let Settings { width, height, fps, quantizer } = self.settings;
        (all.iPicWidth, all.iPicHeight) = (width as c_int, height as c_int);
        // The rate only chooses the level, and OpenH264 takes no other.
        all.fMaxFrameRate = fps.clamp(1.0, 60.0);
        all.iRCMode = sys::RC_OFF_MODE;
        all.iMultipleThreadIdc = 1;
        all.eSpsPpsIdStrategy = sys::CONSTANT_ID;
        all.bEnableFrameSkip = false;
        // These two would pass over small changes, whatever the quantizer.
        all.bEnableAdaptiveQuant = false;
        all.bEnableBackgroundDetection = false;
        let layer = &mut all.sSpatialLayers[0];
        (layer.iVideoWidth, layer.iVideoHeight) = (all.iPicWidth, all.iPicHeight);
        layer.fFrameRate = all.fMaxFrameRate;
        layer.iDLayerQp = quantizer.into();
        layer.uiProfileIdc = sys::PRO_BASELINE;
        // SAFETY: the encoder exists, and copies the parameters.
        (unsafe { methods.InitializeExt?(self.encoder, &all) } == 0).then_some(())
    }

    /// The planes are packed, and of the size that it was opened with.
    pub(super) fn encode(&mut self, planes: [&[u8]; 3], as_key: bool) -> Option<Vec<Vec<u8>>> {
        let (methods, width) = (self.methods()?, self.settings.width as c_int);
        let [y, u, v] = planes.map(|plane| plane.as_ptr().cast_mut());
        let picture = sys::SSourcePicture {
            iColorFormat: sys::videoFormatI420,
            iStride: [width, width / 2, width / 2, 0],
            pData: [y, u, v, ptr::null_mut()],
            iPicWidth: width,
            iPicHeight: self.settings.height as c_int,
            ..sys::SSourcePicture::default()
        };
        let mut coded = sys::SFrameBSInfo::default();
        // SAFETY: the encoder is open, and only reads the planes, which are as `picture` says.
        let status = unsafe {
            if as_key {
                methods.ForceIntraFrame?(self.encoder, true);
            }
            methods.EncodeFrame?(self.encoder, &picture, &mut coded)
        };
        if status != 0 {
            return None;
        }
        let mut units = Vec::new();
        for layer in coded.sLayerInfo.iter().take(coded.iLayerNum as usize) {
            let mut start = layer.pBsBuf;
            for index in 0..layer.iNalCount as usize {
                // SAFETY: a layer's units, of these lengths, lie end to end until the next call.
                let unit = unsafe {
                    let unit =
                        slice::from_raw_parts(start, *layer.pNalLengthInByte.add(index) as usize);
                    start = start.add(unit.len());
                    unit
                };
                units.push(unit.strip_prefix(&[0, 0, 0, 1])?.to_vec());
            }
        }
        Some(units).filter(|units| !units.is_empty())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: the encoder is ours, or null, and is not used again. Its destructor closes it.
        unsafe { APILoader::WelsDestroySVCEncoder(self.encoder) };
    }
}
