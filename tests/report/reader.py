"""A person at a report, in a browser."""

SETTLED = "() => document.body.dataset.shown === location.hash && !document.querySelector('[aria-busy=true]')"


class Reader:
    def __init__(self, page, path):
        self.page, self.path, self.trouble = page, path, []
        own = (path.with_suffix("").as_uri(), "data:", "blob:")
        page.on("console", lambda m: m.type in ("error", "warning") and self.trouble.append(m.text))
        page.on("pageerror", lambda error: self.trouble.append(str(error)))
        page.on("request", lambda r: r.url.startswith(own) or self.trouble.append(r.url))
        self.view = page.locator(".game:not([hidden]) .view:not([hidden])")

    def open(self, place):
        self.page.goto(f"{self.path.as_uri()}#{place or ''}")
        return self if place is None else self.settle()

    def settle(self):
        self.page.wait_for_function(SETTLED, polling=20)
        return self

    def find(self, selector):
        return self.view.locator(selector).locator("visible=true")

    def click(self, selector):
        self.find(selector).first.click()
        return self.settle()

    def choose(self, name, value):
        self.find(f"select[name={name}]").select_option(value)
        return self.settle()

    def search(self, text):
        self.find("[name=q]").press_sequentially(text)
        self.page.keyboard.press("Enter")
        return self.settle()

    def download(self, selector):
        """The name and the bytes of the file that a click saves."""
        if folder := getattr(self.page.context.browser, "silent_downloads", None):
            return self._saved_in(folder, selector)
        with self.page.expect_download() as started:
            self.find(selector).first.click()
        return started.value.suggested_filename, started.value.path().read_bytes()

    def _saved_in(self, folder, selector):
        self.find(selector).first.click()
        for _ in range(300):
            self.page.wait_for_timeout(100)
            files = list(folder.iterdir())
            if len(files) == 1 and files[0].suffix != ".part" and (content := files[0].read_bytes()):
                files[0].unlink()
                return files[0].name, content
        raise AssertionError(f"{selector} saved no file.")

    def texts(self, selector):
        return [" ".join(text.split()) for text in self.find(selector).all_inner_texts()]

    def traces(self, chart=0):
        return self.find(".chart").nth(chart).evaluate("chart => chart.data")

    def click_point(self, index=-1, chart=0):
        """Plotly takes clicks on a layer above the points, and only after a hover."""
        point = self.find(".chart").nth(chart).locator(".point").nth(index)
        point.scroll_into_view_if_needed()
        box, before = point.bounding_box(), self.page.url
        self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        self.find(".hovertext").wait_for()
        self.page.mouse.down()
        self.page.mouse.up()
        self.page.wait_for_function("before => location.href !== before", arg=before)
        return self.settle()

    def tour(self):
        """Clicks through the game's views, unfolds their tables, and yields each view's name."""
        for tab in self.page.locator(".game:not([hidden]) .views a").all():
            tab.click()
            self.settle()
            name = tab.get_attribute("data-view")
            assert self.view.get_attribute("data-view") == name
            self.find("details").evaluate_all("folds => folds.forEach((fold) => (fold.open = true))")
            self.page.wait_for_function("() => !document.querySelector('.numbers[open]:not(:has(table))')")
            assert self.texts(".failure") == []
            assert not {"NaN", "undefined", "null"} & set(self.view.inner_text().split())
            assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
            yield name
