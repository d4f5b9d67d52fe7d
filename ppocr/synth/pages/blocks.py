"""The parts of a page or a screen. Each method draws at the top of a box, and returns the height that it took."""

import itertools
from dataclasses import replace
from random import Random

import cv2
import numpy as np

from ppocr.synth import figures, technical
from ppocr.synth.pages.assets import Assets
from ppocr.synth.pages.canvas import Box, Canvas, Color, sample_color, sample_contrasting_color
from ppocr.synth.pages.lettering import Font, set_line

MIN_TEXT_GAP = 1.7  # ems; texts on one row that are nearer than this, with nothing between them, would be one line


class Blocks:
    def __init__(
        self, canvas: Canvas, assets: Assets, body: Font, han: bool, foreground: Color, random: Random
    ) -> None:
        self.canvas, self.assets, self.body, self.han, self.foreground, self.random = (
            canvas,
            assets,
            body,
            han,
            foreground,
            random,
        )
        self.em = body.size
        self.pitch = self.em * (random.choice((0.95, 1, 1.1, 1.2, 1.2, 1.35, 1.5, 1.9)) + 0.1 * han)
        self.capitals = False
        self.background = canvas.get_mean_color(canvas.box)

    def write_text(
        self, text: str, box: Box, align: float = 0, font: Font | None = None, foreground: Color = ()
    ) -> Box:
        """Write in the middle of the box's height. Returns the foreground's box, which is empty if nothing fitted."""
        font = font or self.body
        line = set_line(text.upper() if self.capitals else text, font, box.width)
        if not line or box.bottom > self.canvas.box.bottom:
            return box._replace(right=box.left)
        baseline = (box.top + box.bottom) / 2 + 0.35 * font.size
        x = box.left + align * (box.width - line.width)
        paint: Color | np.ndarray = foreground or self.foreground
        if self.random.random() < 0.05:  # a link or an emphasized span
            paint = Canvas.create_blank(line.width, line.height, foreground or self.foreground).image
            start, end = sorted(self.random.randrange(line.width) for _ in range(2))
            paint[:, start:end] = sample_contrasting_color(self.canvas.get_mean_color(box), self.random)
        return self.canvas.write_line(line, x, baseline - line.rise, paint)

    def split_rows(self, box: Box, max_count: int, pitch: float) -> list[Box]:
        tops = [round(box.top + k * pitch) for k in range(min(max_count, int(box.height / pitch)) + 1)]
        return [box._replace(top=top, bottom=bottom) for top, bottom in itertools.pairwise(tops)]

    def sample_phrase(self) -> str:
        return self.assets.sample_phrase(self.han, self.random)

    def sample_tint(self) -> Color:
        fraction = self.random.uniform(0.08, 0.3)
        return tuple(
            round(a + fraction * (b - a)) for a, b in zip(self.background, sample_color(self.random), strict=True)
        )

    def draw_marks(self, box: Box, mark: str) -> None:
        """A row of marks, which is not text."""
        if (glyph := self.body.face.get_glyph(mark)) and box.width > self.em:
            scale = self.em / 40
            shape = cv2.resize(
                glyph.mask,
                [max(round(side * scale), 1) for side in glyph.mask.shape[::-1]],
                interpolation=cv2.INTER_AREA,
            )
            period = np.pad(shape, ((0, 0), (0, max(round(glyph.advance * scale) - shape.shape[1], 1))))
            baseline = (box.top + box.bottom) / 2 + 0.35 * self.em
            row = np.tile(period, max(box.width // period.shape[1], 1))
            self.canvas.paint_mask(row, box.left, round(baseline + glyph.top * scale), self.foreground)

    def draw_paragraph(self, box: Box) -> float:
        random, rows = self.random, self.split_rows(box, self.random.randint(1, 9), self.pitch)
        if rows and random.random() < 0.1:
            self.canvas.draw_rectangle(box._replace(bottom=rows[-1].bottom), self.sample_tint())
        foreground = sample_contrasting_color(self.background, random) if random.random() < 0.1 else self.foreground
        align, underlined = random.choice((0,) * 9 + (0.5,)), random.random() < 0.08
        lined = self.pitch > 1.3 * self.em and random.random() < 0.15
        for row in rows:
            if lined:
                self.canvas.draw_rule((box.left, row.bottom), row[2:], (130,) * 3)
            if row is rows[0] and random.random() < 0.5:
                row = row._replace(left=row.left + round(2 * self.em))
            elif row is rows[-1] or align:
                row = row._replace(right=row.left + round(row.width * random.uniform(0.05, 1)))
            text = self.assets.sample_prose(self.han, int(row.width / self.em * (1.3 if self.han else 2.8)), random)
            written = self.write_text(text, row, align, foreground=foreground)
            if underlined:
                cv2.line(self.canvas.image, (written.left, written.bottom), written[2:], foreground)
        return len(rows) * self.pitch

    def draw_heading(self, box: Box) -> float:
        random = self.random
        size = self.em * random.choice((1, 1.2, 1.5, 2, 3, 4))
        font = self.assets.sample_font(self.han, random.choice(("plain", "any")), size, random)
        font = replace(font, tracking=random.choice((0, 0, 0, 0.1, 0.4, 0.9 if self.han else 0.2)))
        for row in self.split_rows(box, 1, 1.5 * size):
            foreground = self.foreground if random.random() < 0.6 else sample_contrasting_color(self.background, random)
            if random.random() < 0.2:
                self.canvas.draw_rectangle(row, band := sample_color(random))
                foreground = sample_contrasting_color(band, random)
            number = random.choice("一二三四") + "、" if self.han else f"{random.randint(1, 9)}. "
            self.write_text(
                number * (random.random() < 0.25) + self.sample_phrase(),
                row.shrink_by(2),
                random.choice((0, 0.5)),
                font,
                foreground,
            )
        return 1.5 * size

    def draw_form(self, box: Box) -> float:
        """Labels, with values on rules, in boxes, or after tick boxes."""
        random, pitch = self.random, self.em * self.random.uniform(1.6, 2.8)
        rows = self.split_rows(box, random.randint(1, 6), pitch)
        filling = self.assets.sample_font(self.han, "any", self.em * random.uniform(1, 1.3), random)
        pen = random.choice((self.foreground, sample_contrasting_color(self.background, random)))
        for row in rows:
            while row.width > 6 * self.em:
                if random.random() < 0.2:
                    tick = Box(0, 0, *[round(0.8 * self.em)] * 2)
                    corner = row.left, round(row.top + pitch / 2 - 0.4 * self.em)
                    self.canvas.draw_rectangle(Box(*np.add(tick, corner * 2).tolist()), self.foreground, 1)
                    row = row._replace(left=row.left + round(1.4 * self.em))
                label, font = self.sample_phrase()[: 5 if self.han else 16], self.body
                if self.han and random.random() < 0.3:
                    label, font = label[:2], replace(font, tracking=random.uniform(0.3, 1.1))
                elif random.random() < 0.6:
                    label += ":"
                start = self.write_text(label, row, font=font).right + round(self.em * random.uniform(MIN_TEXT_GAP, 4))
                field = row._replace(left=start, right=min(start + round(self.em * random.uniform(4, 16)), row.right))
                if field.width > self.em:
                    low = row.top + pitch / 2 + self.em * random.uniform(0.35, 0.7)
                    if (draw := random.random()) < 0.5:
                        self.canvas.draw_rule((start - 1.3 * self.em, low), (field.right, low), self.foreground)
                    elif draw < 0.7:
                        self.canvas.draw_frame(field._replace(left=start - 4).shrink_by(1), self.foreground)
                    if random.random() < 0.8:
                        self.write_text(self.assets.sample_value(self.han, random), field, font=filling, foreground=pen)
                row = row._replace(left=field.right + round(2 * self.em))
        return len(rows) * pitch

    def draw_prices(self, box: Box) -> float:
        """Rows of a receipt or of a table of contents."""
        random, rows = self.random, self.split_rows(box, self.random.randint(2, 9), self.pitch)
        counted, leaders, capitals = random.random() < 0.5, random.random() < 0.3, random.random() < 0.6
        gap = round(self.em * random.uniform(MIN_TEXT_GAP, 3))
        leader = random.choice("....·…")
        flagged = not leaders and random.random() < 0.3
        for row in rows:
            if flagged:  # a tax code
                row = row._replace(right=self.write_text(random.choice("ABFNTX01"), row, 1).left - gap)
            amount = str(random.randrange(random.choice((10, 30, 300)))) if leaders else figures.sample_price(random)
            right = self.write_text(amount, row._replace(left=row.left + row.width * 2 // 3), 1).left
            row = row._replace(right=right - gap)
            if counted:
                row = row._replace(left=self.write_text(random.choice("1111234567"), row).right + gap)
            name = f"{self.sample_phrase()} {self.sample_phrase()}"[: random.randint(3, 24)]
            end = self.write_text(name.upper() if capitals else name, row).right
            if leaders:
                self.draw_marks(row._replace(left=end + 4, right=right - 4), leader)
        return len(rows) * self.pitch

    def draw_centered(self, box: Box) -> float:
        random, rows = self.random, self.split_rows(box, self.random.randint(1, 4), self.pitch)
        align = random.choice((0, 0.5))
        for row in rows:
            parts = (
                random.choice((self.sample_phrase(), figures.sample_figure(random)))
                for _ in range(random.randint(1, 3))
            )
            self.write_text(" ".join(parts), row, align)
        return len(rows) * self.pitch

    def draw_divider(self, box: Box) -> float:
        for row in self.split_rows(box, 1, self.em):
            if self.random.random() < 0.7:
                self.draw_marks(row, self.random.choice("---==*._~"))
            else:
                self.canvas.draw_rule(
                    (row.left, row.top + self.em / 2), (row.right, row.top + self.em / 2), self.foreground
                )
        return self.em

    def draw_isolated_number(self, box: Box) -> float:
        """A page number, or the like, far from all else."""
        for row in self.split_rows(box, 1, 4 * self.em):
            number = self.random.randrange(self.random.choice((10, 10, 200)))
            forms = *[str(number)] * 6, f"- {number} -", f"({number})", self.random.choice(("i", "ii", "iv", "I"))
            self.write_text(self.random.choice(forms), row, self.random.random())
        return 4 * self.em

    def draw_menu(self, box: Box) -> float:
        """Icons, buttons and labels."""
        random, pitch = self.random, self.em * self.random.uniform(1.7, 3)
        rows, side = self.split_rows(box, random.randint(1, 5), pitch), round(self.em * random.uniform(0.9, 1.5))
        is_list, icon_gap = random.random() < 0.3, round(self.em * random.uniform(0.2, 1))
        for row in rows:
            while row.width > 5 * self.em:
                foreground = (
                    self.foreground if random.random() < 0.6 else sample_contrasting_color(self.background, random, 55)
                )
                if is_list or random.random() < 0.5:
                    self.canvas.paint_mask(
                        self.assets.sample_icon(side, random), row.left, round(row.top + (pitch - side) / 2), foreground
                    )
                    row = row._replace(left=row.left + side + icon_gap)
                    if not is_list and random.random() < 0.3:
                        continue
                label = self.assets.sample_value(self.han, random) if random.random() < 0.3 else self.sample_phrase()
                if (line := set_line(label, self.body, row.width)) and random.random() < 0.25:
                    button = row._replace(
                        left=row.left - 5, right=row.left + line.width + 5, top=row.top + 2, bottom=row.bottom - 2
                    )
                    random.choice((self.canvas.draw_pill, self.canvas.draw_rectangle))(
                        button, fill := sample_color(random)
                    )
                    foreground = sample_contrasting_color(fill, random)
                end = self.write_text(label, row, foreground=foreground).right
                if is_list:
                    break
                row = row._replace(left=end + round(self.em * random.choice((MIN_TEXT_GAP, 2.5, 4, 12))))
        return len(rows) * pitch

    def draw_code(self, box: Box) -> float:
        random, rows = self.random, self.split_rows(box, self.random.randint(2, 9), self.pitch)
        font, first = self.assets.sample_font(False, "monospace", self.em, random), random.choice((1, 7, 95))
        is_numbered = random.random() < 0.5
        for number, row in enumerate(rows, first):
            if is_numbered:
                self.write_text(str(number), row._replace(right=row.left + round(2 * self.em)), 1, font)
            words = self.assets.sample_prose(False, random.randint(3, 50), random).split()
            text = "".join(word + random.choice(("_", "_", " = ", "(", ") ", ".", ", ", " ", "_ ")) for word in words)
            if random.random() < 0.3:
                text = random.choice(("{", "}", "{", "}", "};", ")", "]", "],", "});", "*/", "#", "...", '"""', ">"))
            elif random.random() < 0.5:
                text = technical.sample_source_code(self.assets.sample_word, random)
            indented = row._replace(left=row.left + round(self.em * random.choice((4, 4, 6.4, 8.8))))
            self.write_text(
                text,
                indented,
                font=font,
                foreground=random.choice((self.foreground, sample_contrasting_color(self.background, random))),
            )
        return len(rows) * self.pitch

    def draw_vertical_text(self, box: Box) -> float:
        """Chinese, written downwards."""
        random, height = self.random, min(box.height, self.em * self.random.uniform(5, 24))
        font = replace(
            self.assets.sample_font(True, "plain", self.em, random), tracking=random.choice((0, 0, 0.1, 0.2))
        )
        for x in np.arange(box.right - 1.1 * self.em, box.left, -self.em * random.uniform(1.4, 2.2)):
            max_length = height * min(random.uniform(0.3, 2.5), 1)
            text = "".join(c for c in self.assets.sample_prose(True, 30, random) if not c.isascii())
            if line := set_line(text, font, max_length, column=True):
                self.canvas.write_line(line, x, box.top, self.foreground)
        return height

    def draw_figure(self, box: Box) -> float:
        """A photograph, a bar code, a QR code or a chart."""
        random = self.random
        height, width = min(box.height, random.randint(40, 170)), round(box.width * random.uniform(0.4, 1))
        if min(height, width) < 40:
            return height
        rng, draw = np.random.default_rng(random.getrandbits(32)), random.random()
        frame = Box(box.left, box.top, box.left + width, box.top + height)
        if draw < 0.4:
            self.canvas.get_region(frame)[:] = self.assets.sample_background(width, height, random)
        elif draw < 0.7:
            bars = draw < 0.58
            size = (width, height := min(height, random.randint(15, 60))) if bars else (min(width, height),) * 2
            modules = rng.integers(0, 2, (1, width // random.randint(1, 3)) if bars else (29, 29), np.uint8) * 255
            self.canvas.paint_mask(
                cv2.resize(modules, size, interpolation=cv2.INTER_NEAREST), *frame[:2], self.foreground
            )
        else:
            self._draw_chart(frame, rng)
        return height

    def _draw_chart(self, frame: Box, rng: np.random.Generator) -> None:
        small = replace(self.body, size=max(0.75 * self.em, 10))
        plot = frame._replace(left=frame.left + round(2.5 * small.size), bottom=frame.bottom - round(1.6 * small.size))
        self.canvas.draw_frame(plot, self.foreground)
        for k, row in enumerate(
            self.split_rows(plot._replace(left=frame.left, right=plot.left - 4), 9, 2 * small.size)
        ):
            self.write_text(str(90 - 10 * k), row, 1, small)
        step, color, points = round(small.size * self.random.uniform(3, 5)), sample_color(self.random), []
        for k, x in enumerate(range(plot.left, plot.right - step, step)):
            self.write_text(str(k + 1), Box(x, plot.bottom, x + step, frame.bottom), 0.5, small)
            points.append((x + step // 2, round(plot.top + rng.random() * plot.height)))
        if self.random.random() < 0.5:
            for x, y in points:
                self.canvas.draw_rectangle(Box(x - step // 4, y, x + step // 4, plot.bottom), color)
        elif points:
            cv2.polylines(self.canvas.image, [np.array(points)], False, color, 2, cv2.LINE_AA)
