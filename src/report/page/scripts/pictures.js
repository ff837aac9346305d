// A game's screen at a moment.

/** A picture that a finding asked for is taken after it, by up to this long. */
const PICTURE_DELAY_MS = 3000;

/**
 * The picture to show, and why a later one is missing, if one is.
 * @param {Lane} lane
 * @param {Cursor} cursor
 */
function pictureAt(lane, cursor) {
  const pictures = lane.game.pictures ?? [];
  const t = cursor.t;
  const onFinding = t === cursor.duration || t === cursor.finding?.t;
  const taken = onFinding && pictures.find((next) => next.why && next.t >= t && next.t <= t + PICTURE_DELAY_MS);
  const until = taken ? taken.t : t;
  const earlier = lastUntil(pictures, until, 20);
  return { picture: earlier.findLast((picture) => !picture.missing), missing: earlier.at(-1)?.missing };
}

/**
 * @param {Play} play
 * @param {Lane} lane
 * @param {Picture} picture
 */
function pictureContent(play, lane, picture) {
  if (picture.texts) {
    const texts = picture.texts.map((text) => el("span", "", text));
    return el("span", "texts", el("i", "", texts.length > 0 ? "Text on screen" : "No text on screen"), ...texts);
  }
  const image = play.report.images?.[picture.image ?? -1];
  if (!image?.data) return el("span", "absent", "The picture is not in this report");
  const src = `data:image/${image.type === "png" ? "png" : "jpeg"};base64,${image.data}`;
  return el("img", { src, alt: `${lane.game.name} at ${clock(picture.t)}`, decoding: "sync" });
}

/**
 * @param {Play} play
 * @param {Lane} lane
 * @param {Cursor} cursor
 * @returns {Required<Panel>}
 */
function screenView(play, lane, cursor) {
  const content = el("span", "content");
  const caption = el("span", "caption");
  /** @type {Picture | string | undefined} */
  let shown;
  const enlarge = () => {
    if (typeof shown !== "object") return;
    const title = dotted(lane.game.name, clock(shown.t), shown.frame !== undefined && `frame ${shown.frame}`);
    showDialog(title, el("div", "enlarged", pictureContent(play, lane, shown)));
  };
  const element = button({ class: "screen", title: "Enlarge" }, enlarge, content, caption);

  const update = () => {
    const gap = gapAt(lane, cursor.t);
    const { picture, missing } = pictureAt(lane, cursor);
    const withheld = lane.game.withheld_recording && `Withheld until: ${lane.game.withheld_recording}`;
    const elsewhere = lane.game.left_to && `See the report on ${lane.game.left_to}`;
    const absence = withheld || elsewhere || (missing ? `No picture: ${missing}` : "No picture at this moment");
    const wanted = gap ? `Not recorded: ${gap.why}` : (picture ?? absence);
    if (wanted !== shown) {
      fill(content, typeof wanted === "string" ? el("span", "absent", wanted) : pictureContent(play, lane, wanted));
    }
    shown = wanted;
    element.disabled = typeof wanted === "string";
    element.classList.toggle("gap", Boolean(gap));
    const age = typeof wanted === "string" ? undefined : cursor.t - wanted.t;
    fill(
      caption,
      age !== undefined && dotted(age !== 0 && `${lapse(Math.abs(age))} ${age > 0 ? "earlier" : "later"}`, missing),
    );
  };
  return { element, update };
}
