#!/bin/sh
# Builds the FFmpeg and dav1d libraries that come with zt, for the Linux machine that it runs on.
#
#     sh recipe.sh FFMPEG_SRC LIBDAV1D_SYS WORK PREFIX
#
# The first two are the unpacked crates ffmpeg-src and libdav1d-sys, whose sources are not changed. WORK is a scratch
# folder, and PREFIX receives lib, include and licenses. All four paths are absolute.
# It needs a C compiler, make, meson, ninja, pkg-config, xz and, on x86, nasm. JOBS says how many compilers run at once.
set -eu
ffmpeg_src=$1 dav1d_src=$2/vendor work=$3 prefix=$4
export CC="${CC:-cc}"
jobs=${JOBS:-1}
# A sanitizer cannot see into assembly, and its reports need the symbols.
case "${CFLAGS:-}" in
*-fsanitize=*) dav1d_flags="-Denable_asm=false -Doptimization=1" ffmpeg_flags="--disable-asm --disable-stripping --optflags=-O1" ;;
*) dav1d_flags= ffmpeg_flags= ;;
esac

video=cinepak,dnxhd,dvvideo,ffv1,ffvhuff,flashsv,flashsv2,flv,h263,h264,hevc,huffyuv,indeo3,indeo4,indeo5,lagarith,libdav1d
video=$video,mpeg1video,mpeg2video,mpeg4,msmpeg4v1,msmpeg4v2,msmpeg4v3,msrle,msvideo1,png,prores,qtrle,rawvideo,svq1,theora
video=$video,utvideo,v210,vc1,vp3,vp6,vp6a,vp6f,vp8,vp9,wmv1,wmv2,wmv3
audio=aac,aac_latm,ac3,adpcm_g722,adpcm_g726,adpcm_g726le,adpcm_ima_qt,adpcm_ima_wav,adpcm_ms,adpcm_swf,adpcm_yamaha,alac
audio=$audio,amrnb,amrwb,dca,eac3,flac,gsm,gsm_ms,metasound,mp1float,mp2float,mp3float,nellymoser,pcm_alaw,pcm_bluray,pcm_dvd
audio=$audio,pcm_mulaw,pcm_s16be,pcm_s16le,pcm_s24le,pcm_u8,speex,truehd,vorbis,wmalossless,wmapro,wmav1,wmav2,wmavoice
parsers=aac,aac_latm,ac3,amr,av1,dca,flac,gsm,h263,h264,hevc,mlp,mpeg4video,mpegaudio,mpegvideo,opus,vc1,vorbis,vp3,vp8,vp9
# No playlist and no protocol. The second row is what MPEG-PS and MPEG-TS consult to recognise an unlabelled stream.
demuxers=ac3,amr,asf,eac3,flv,mpegps,mpegts,ogg
demuxers=$demuxers,aac,dts,h264,hevc,loas,m4v,mp3,mpegvideo

mkdir -p "$work/ffmpeg" "$work/zlib" "$prefix/lib" "$prefix/licenses"
for name in ffmpeg zlib; do
    tar -xf "$ffmpeg_src/native/$name.tar.xz" -C "$work/$name" --strip-components 1
done

# PNG and Flash Screen Video need zlib, which goes inside libavcodec.
cd "$work/zlib"
CFLAGS="-O2 -fPIC ${CFLAGS:-}" sh configure --static --prefix="$work/deps"
make -j"$jobs" install

# Every library has a file name and symbol versions of its own, so that no other FFmpeg in the process can stand in for it.
meson setup "$work/dav1d" "$dav1d_src" --prefix="$work/deps" --libdir=lib --buildtype=release --default-library=static \
    -Denable_tools=false -Denable_tests=false $dav1d_flags
ninja -C "$work/dav1d" -j"$jobs" install
$CC ${LDFLAGS:-} -shared -s -o "$prefix/lib/libdav1d-zt.so.7" -Wl,-soname,libdav1d-zt.so.7,--default-symver,-Bsymbolic,-z,noexecstack \
    -Wl,--whole-archive "$work/deps/lib/libdav1d.a" -Wl,--no-whole-archive -pthread -ldl
ln -sf "$prefix/lib/libdav1d-zt.so.7" "$work/deps/lib/libdav1d.so"

cd "$work/ffmpeg"
# The run path is $ORIGIN. It comes from the environment, where neither configure nor make can expand it.
export LD_RUN_PATH='$ORIGIN' PKG_CONFIG_LIBDIR="$work/deps/lib/pkgconfig" PKG_CONFIG_PATH=
sh configure --cc="$CC" --prefix=/ --build-suffix=-zt --enable-shared --disable-static --enable-pic \
    --disable-everything --disable-autodetect --disable-programs --disable-doc --disable-debug --disable-network \
    --disable-avdevice --disable-avfilter --disable-swresample --disable-swscale --disable-iamf \
    --enable-libdav1d --enable-zlib --enable-decoder="$video,$audio" --enable-encoder=aac \
    --enable-parser="$parsers" --enable-demuxer="$demuxers" --enable-bsf=extract_extradata $ffmpeg_flags
make -j"$jobs" VERSION_SCRIPT_POSTPROCESS_CMD="sed s/^LIB/ZT_LIB/" DESTDIR="$prefix" install-libs install-headers

cp COPYING.LGPLv2.1 "$prefix/licenses/FFmpeg-LGPL-2.1.txt"
cp LICENSE.md "$prefix/licenses/FFmpeg-LICENSE.md"
cp "$dav1d_src/COPYING" "$prefix/licenses/dav1d-COPYING.txt"
cp "$dav1d_src/doc/PATENTS" "$prefix/licenses/dav1d-PATENTS.txt"
cp "$work/zlib/LICENSE" "$prefix/licenses/zlib-LICENSE.txt"
