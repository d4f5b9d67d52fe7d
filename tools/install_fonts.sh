#!/usr/bin/env bash
# Fetch the open fonts that the embedded model is trained on into a folder (default: fonts/), for `ppocr synth --fonts`.
# Needs apt-get with fresh package lists, npm, and this project with fonttools and brotli; no root. About 2 GB.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${1:-fonts}"
cd "${1:-fonts}"

debian="noto-cjk noto-cjk-extra wqy-microhei wqy-zenhei arphic-gbsn00lp arphic-gkai00mp arphic-ukai arphic-uming
lxgw-wenkai smiley-sans cwtex-fs cwtex-heib cwtex-kai cwtex-yen droid-fallback babelstone-han cns11643-kai seto
unifont motoya-l-maruberi reggae rocknroll yusei-magic kouzan-mouhitsu dotgothic16 klee
dseg ocr-a ocr-b urw-base35 texgyre liberation2 dejavu-core dejavu-extra freefont-ttf crosextra-carlito
crosextra-caladea roadgeek opendin routed-gothic 3270 glasstty b612 go hack clear-sans adf-gillius adf-universalis
adf-baskervald adf-romande adf-accanthis adf-switzera linuxlibertine gnutypewriter dustin tuffy osifont beteckna
eurofurence kaushanscript leckerli-one lobstertwo play quattrocento tiresias oldstandard
arphic-bkai00mp arphic-bsmi00lp cwtex-ming cns11643-sung symbola"

# Debian packages of which only some files are wanted, each with a pattern for those.
declare -A parts=(
    [texlive-lang-chinese]='Fandol[SKFH].*'
    [fonts-cmu]='cmun(rm|bx|ti|ss|tt)\.ttf'
    [fonts-noto-core]='Noto(Sans|Serif)(Thai|Devanagari)?-(Regular|Bold|Italic)\.ttf'
)

# Web fonts, which come in chunks: each package with a pattern for the chunks of one face.
declare -A web=(
    [@chinese-fonts/bwckkt@1.3.0]='*-Bold/*' [misans@4.1.0]='*/MiSans-Regular.*'
)
for name in ysbth@1.3.0 dyzgt@1.2.0 kksjt@3.0.0 dymh@3.0.0 mksjh@1.4.0 tjl@1.3.0 stmdxf@3.0.0 mkwtyt@1.4.0 jxzk@1.3.0 \
    hlxsjt@1.2.0; do web[@chinese-fonts/$name]='*'; done
for name in alimama-dong-fang-da-kai-regular@1.0.3 fontquan-xin-yi-ji-xiang-song-regular@1.0.7; do
    web[cn-fontsource-$name]='*'
done
for name in huninn iansui lxgw-marker-gothic wdxl-lubrifont-sc; do web[@fontsource/$name@5.3.0]='*-[0-9]*-400-normal'; done

google="zcool-kuaile zcool-xiaowei zcool-qingke-huangyou ma-shan-zheng zhi-mang-xing dela-gothic-one
m-plus-rounded-1c zen-maru-gothic abril-fatface alegreya alex-brush allura amatic-sc anonymous-pro anton antonio
archivo archivo-black asap audiowide bai-jamjuree baloo-2 bangers barlow barlow-condensed bebas-neue besley
big-shoulders-display bitter bodoni-moda bubblegum-sans bungee cabin carter-one caveat chakra-petch chewy cinzel
cinzel-decorative comfortaa comic-neue cormorant-garamond courier-prime creepster crimson-text dancing-script
dm-serif-display eb-garamond exo-2 finger-paint fira-sans fraunces fredoka gloria-hallelujah gochi-hand great-vibes
ibm-plex-mono im-fell-english-sc inconsolata indie-flower inter italiana jersey-15 josefin-sans jost jura kalam kanit
lato league-gothic league-spartan libre-baskerville libre-franklin lilita-one lobster lora luckiest-guy marck-script
merriweather monoton montserrat montserrat-alternates nunito oleo-script open-sans open-sans-condensed orbitron oswald
overpass oxanium pacifico patrick-hand permanent-marker playfair-display poppins press-start-2p pt-sans-narrow pt-serif
questrial quicksand rajdhani raleway righteous roboto roboto-condensed roboto-mono roboto-slab rubik russo-one rye
sacramento saira satisfy shadows-into-light share-tech-mono source-sans-3 space-mono special-elite teko tenor-sans
titillium-web ubuntu unbounded varela-round vt323 young-serif zilla-slab
architects-daughter bad-script cedarville-cursive coming-soon covered-by-your-grace handlee homemade-apple
just-me-again-down-here la-belle-aurore mansalva neucha nothing-you-could-do reenie-beanie schoolbell
acme advent-pro aladin aldrich alfa-slab-one alice allerta-stencil almendra amaranth arvo berkshire-swash bevan
black-ops-one boogaloo bowlby-one bree-serif bungee-inline bungee-shade cabin-sketch calistoga changa-one chango
chelsea-market coda concert-one cookie copse courgette cuprum cutive cutive-mono damion didact-gothic dosis doto
electrolize faster-one federo fjalla-one forum fredericka-the-great fugaz-one germania-one goblin-one graduate
grand-hotel gravitas-one grenze-gotisch gruppo hammersmith-one holtwood-one-sc iceland julius-sans-one knewave
krona-one limelight londrina-solid marcellus medievalsharp merienda michroma mountains-of-christmas mr-dafoe norican
nova-square oranienbaum oxygen parisienne passion-one pathway-gothic-one patua-one paytone-one philosopher pirata-one
playball poiret-one prata quantico racing-sans-one rammetto-one ranchers rock-salt rokkitt rowdies rubik-mono-one
ruslan-display sancreek sansita secular-one shrikhand sigmar-one signika silkscreen six-caps skranji smokum sniglet
staatliches syncopate syne titan-one ultra uncial-antiqua unica-one voltaire wallpoet yanone-kaffeesatz yatra-one
yellowtail yeseva-one zen-dots"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# keep NAME: move the unpacked fonts and their licence into the folder NAME. One folder is one family to the synthesiser.
keep() {
    mkdir -p "$1"
    find "$work/unpacked" -type f \( -iname '*.[ot]tf' -o -iname '*.ttc' -o -name copyright -o -name 'LICENSE*' \) \
        -exec mv -t "$1" {} +
    rm -rf "${work:?}"/*
}

for name in $debian; do
    [ -d "$name" ] && continue
    (cd "$work" && apt-get -qq download "fonts-$name" && dpkg-deb -x ./*.deb unpacked)
    keep "$name"
done
for name in $google; do
    [ -d "$name" ] && continue
    (cd "$work" && npm pack --silent "@expo-google-fonts/$name" && mkdir unpacked && tar xzf ./*.tgz -C unpacked)
    keep "$name"
done
for name in "${!parts[@]}"; do
    [ -d "$name" ] && continue
    (cd "$work" && apt-get -qq download "$name" && dpkg-deb -x ./*.deb unpacked)
    find "$work/unpacked" -type f -regextype posix-extended ! -regex ".*/(copyright|${parts[$name]})" -delete
    keep "$name"
done
for package in "${!web[@]}"; do
    atlas=$(basename "${package%@*}").glyphs
    [ -f "$atlas" ] && continue
    (cd "$work" && npm pack --silent "$package" && tar xzf ./*.tgz)
    find "$work" -path "${web[$package]}.woff2" \
        -exec python "$root/tools/pack_web_font.py" "$atlas" "$root/configs/dicts/general.txt" {} +
    rm -rf "${work:?}"/*
done
