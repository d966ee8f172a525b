"""The style sheet and the one script of the HTML report."""

STYLE = """
:root{color-scheme:light dark;--ink:#1b2129;--quiet:#566170;--paper:#fff;--panel:#f5f7f9;--rule:#d8dee5;
--pass:#12692f;--fail:#b3202c;--doubt:#835400;--mark:#ffe58a;
--c0:#1b6ec2;--c1:#c95f00;--c2:#14866d;--c3:#9046b8;--c4:#66717f;--c5:#b8375f}
@media screen and (prefers-color-scheme:dark){:root{--ink:#e5e9ee;--quiet:#a2adba;--paper:#12161b;--panel:#1b2129;
--rule:#343d48;--pass:#62d084;--fail:#ff8a8f;--doubt:#e9bb56;--mark:#5e4b00;
--c0:#6cb2f5;--c1:#f5a352;--c2:#4fcfb0;--c3:#cd9bf0;--c4:#a2adba;--c5:#f58cab}}
*{box-sizing:border-box}
[hidden]{display:none!important}
body{margin:0 auto;max-width:62rem;padding:1.25rem 1rem 3rem;background:var(--paper);color:var(--ink);
font:1rem/1.5 system-ui,sans-serif;overflow-wrap:anywhere}
h1{font-size:1.6rem;line-height:1.25;margin:.2rem 0}
h2{font-size:1.2rem;margin:2.2rem 0 .6rem}
h3{font-size:1rem;margin:0 0 .3rem}
p,ul{margin:.4rem 0}
ul{padding-left:1.2rem}
header{border-left:.4rem solid var(--tone);background:var(--panel);padding:.9rem 1.1rem;border-radius:.3rem}
.pass{--tone:var(--pass)}.fail,.error{--tone:var(--fail)}.invalid,.skipped,.doubt{--tone:var(--doubt)}
.word{color:var(--tone);font-weight:700;white-space:nowrap}
.quiet,dt,th{color:var(--quiet)}
.quiet,.legend{font-size:.875rem}
:focus-visible{outline:.15rem solid var(--c0);outline-offset:.15rem}
.scroll{overflow-x:auto}
table{border-collapse:collapse;width:100%;font-size:.925rem;font-variant-numeric:tabular-nums;overflow-wrap:normal}
th,td{text-align:left;padding:.35rem .6rem;border-bottom:1px solid var(--rule);vertical-align:top}
th{font-weight:600}
.n{text-align:right;white-space:nowrap}
.tiles{display:grid;grid-template-columns:repeat(auto-fill,minmax(9.5rem,1fr));gap:.5rem;margin:.6rem 0}
.tiles div{background:var(--panel);padding:.35rem .6rem;border-radius:.3rem}
.tiles dt{font-size:.8rem}.tiles dd{font-weight:600}
.pictures{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(100%,24rem),1fr));gap:1.5rem 2rem}
figure{margin:0}figcaption{font-weight:600}
svg{width:100%;height:auto;display:block;overflow:visible}
text{font-size:12px;fill:var(--quiet)}text.name{fill:var(--ink)}text.gate{fill:var(--fail)}
.c0{--c:var(--c0)}.c1{--c:var(--c1)}.c2{--c:var(--c2)}.c3{--c:var(--c3)}.c4{--c:var(--c4)}.c5{--c:var(--c5)}
circle,rect{fill:var(--c)}.pale{opacity:.5}
path{fill:none}path.rule{stroke:var(--rule)}path.whisker{stroke:var(--ink);stroke-width:1.5}
path.trace{stroke:var(--c);stroke-width:2;stroke-linejoin:round}
path.gate{stroke:var(--fail);stroke-width:1.5}path.gate,.dashed{stroke-dasharray:5 4}
.legend span{margin-right:1rem;display:inline-block}
.legend i{display:inline-block;width:.75em;height:.75em;margin-right:.35em;border-radius:.15em;background:var(--c)}
article{border:1px solid var(--rule);border-radius:.3rem;padding:.7rem .9rem;margin:.6rem 0}
dl{margin:0}dd{margin:0}
.pairs{display:grid;grid-template-columns:6rem minmax(0,1fr);gap:.15rem .8rem}
.pairs dd{white-space:pre-wrap}.wide{grid-template-columns:10rem minmax(0,1fr);font-size:.875rem}
.passages{background:var(--panel);border-radius:.3rem;padding:0 .7rem;font-size:.875rem;max-height:20rem;overflow:auto}
.passages ol{margin:0;padding-left:1.4rem}.passages li{margin-bottom:.4rem}
@media screen and (min-width:48rem){.passages{contain:size;min-height:14rem;max-height:none}
article:has(.passages){display:grid;grid-template-columns:3fr 2fr;gap:0 1rem}
article:has(.passages)>:is(p,h3){grid-column:1/-1}article>.pairs{align-content:start}}
mark,del,ins{background:var(--mark);color:inherit;text-decoration:underline}
.sides{display:grid;grid-template-columns:1fr 1fr;gap:.5rem}
.sides dl{background:var(--panel);border-radius:.3rem;padding:.35rem .6rem;white-space:pre-wrap}
.sides dt{font-size:.8rem}
.partial{background:var(--mark);font-weight:600;padding:.5rem 1.1rem;border-radius:.3rem}
.filter{display:flex;flex-wrap:wrap;gap:.5rem 1rem;align-items:end}
label{display:grid;font-size:.875rem;color:var(--quiet);max-width:100%}
input,select{font:1rem system-ui,sans-serif;padding:.4rem;max-width:100%;color:var(--ink);background:var(--paper);
border:1px solid var(--quiet);border-radius:.3rem}
@media screen and (max-width:36rem){h1{font-size:1.3rem}.sides{grid-template-columns:1fr}
.pairs{display:block}.pairs dd{margin-bottom:.3rem}
th,td{padding:.3rem .25rem;font-size:.8rem}#gates .n{white-space:normal}
#gates td:last-child,#gates th:last-child{display:none}}
@media print{body{max-width:none;padding:0;font-size:10pt;print-color-adjust:exact}.filter{display:none}
.scroll{overflow:visible}.passages{max-height:none}
.pictures{grid-template-columns:1fr 1fr}article,figure,tr{break-inside:avoid}
h2{break-after:avoid}}
"""

SCRIPT = """
for (const filter of document.querySelectorAll(".filter")) {
  const cards = [...filter.parentNode.querySelectorAll("article")];
  const [words, ...choices] = filter.querySelectorAll("input, select");
  const has = (card, {name, value}) => !value || JSON.parse(card.dataset[name]).includes(JSON.parse(value));
  filter.hidden = false;
  filter.addEventListener("input", () => {
    for (const card of cards) {
      card.hidden = !card.textContent.toLowerCase().includes(words.value.toLowerCase())
        || !choices.every(choice => has(card, choice));
    }
    filter.querySelector("output").value = `${cards.filter(card => !card.hidden).length} shown`;
  });
}
"""
