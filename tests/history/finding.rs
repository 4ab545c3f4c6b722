use triage_testkit::tracker::*;

#[test]
fn the_same_error_is_found_mangled_or_not_and_on_another_machine() {
    let tracker =
        Tracker::with([issue(1, 2, "Does not start after the update", SYMBOL_ERROR).fixed(3)]);
    for report in [
        &SYMBOL_ERROR.replace("/usr/lib", "/opt/viewer/1.4/lib64"),
        "main.cpp:(.text+0x4f): undefined reference to `raster::TileDecoder::decode_progressive_row(unsigned char const*, unsigned long)'",
    ] {
        assert_eq!(shown(&tracker.explain(report)), [1], "{report}");
    }
}

#[test]
fn the_same_kind_of_error_about_something_else_is_not_offered() {
    let title = "Undefined symbol at start-up";
    let tracker = Tracker::with([issue(1, 2, title, SYMBOL_ERROR).fixed(3)]);
    let other = format!(
        "{title}\n\n./viewer: symbol lookup error: /usr/lib/libtiles.so: undefined symbol: sqrt"
    );
    assert!(listed(&tracker.explain(&other)).is_empty());
}

#[test]
fn an_error_pasted_in_a_comment_counts_unless_a_bot_pasted_it() {
    let pasted = format!("It prints this:\n```\n{SYMBOL_ERROR}\n```");
    let tracker = Tracker::with([
        issue(
            1,
            2,
            "Nothing happens",
            "I click the icon and no window opens.",
        )
        .comment(3, "reporter1", &pasted),
        issue(2, 2, "Wrong colours", "Red looks orange.").comment(3, "triage[bot]", &pasted),
    ]);
    assert_eq!(listed(&tracker.explain(SYMBOL_ERROR)), [1]);
}

#[test]
fn a_flood_of_open_reports_does_not_push_out_the_solved_one() {
    let report = format!("Viewer does not start\n\n{SYMBOL_ERROR}");
    let open = (10..310).map(|number| {
        issue(number, 300, "Viewer does not start", SYMBOL_ERROR).comment(301, "visitor", "Me too.")
    });
    let solved = issue(
        1,
        2,
        "Packaging trouble",
        &format!("The nightly package is broken on my laptop.\n{SYMBOL_ERROR}"),
    )
    .fixed(3);
    let shown = shown(&Tracker::with(open.chain([solved])).explain(&report));
    assert_eq!((shown[0], shown.len()), (1, 3));
}

#[test]
fn an_issue_that_the_reporter_links_is_not_suggested() {
    let tracker = Tracker::with([issue(1, 2, "Does not start", SYMBOL_ERROR).fixed(3)]);
    for link in ["#1", &url(1), &format!("[this one]({})", url(1))] {
        let result = tracker.explain(&format!(
            "Still broken\n\nI have read {link}.\n\n{SYMBOL_ERROR}"
        ));
        assert!(listed(&result).is_empty(), "{link}");
    }
    assert_eq!(
        shown(&tracker.explain(&format!(
            "Still broken\n\nSee other/project#1.\n\n{SYMBOL_ERROR}"
        ))),
        [1]
    );
}

#[test]
fn a_shared_template_is_no_likeness() {
    let form = |text: &str| {
        format!(
            "### Checklist\n- [x] I searched existing reports and read the troubleshooting guide\n\
             - [x] I agree to follow the code of conduct of this community project\n\
             ### Describe what happened, with steps to reproduce\n{text}\n### Expected behaviour and screenshots\n_No response_"
        )
    };
    let topics = [
        "Sound stutters",
        "Icons blur",
        "Cursor vanishes",
        "Export hangs",
        "Tabs reorder",
    ];
    let tracker = Tracker::with(
        topics
            .into_iter()
            .zip(1..)
            .map(|(topic, number)| issue(number, 2, topic, &form(topic))),
    );
    assert!(
        listed(&tracker.explain(&format!("Scrolling lags\n\n{}", form("Slow wheel")))).is_empty()
    );
    assert_eq!(
        shown(&tracker.explain(&format!("Export hangs\n\n{}", form("Export hangs forever")))),
        [4]
    );
}

#[test]
fn a_strong_match_alone_earns_a_comment() {
    let body = "With two monitors the fullscreen slideshow opens on the wrong display and cannot be moved.";
    let tracker = Tracker::with([issue(
        1,
        2,
        "Fullscreen slideshow opens on the wrong monitor",
        body,
    )
    .fixed(3)]);
    let result = tracker.explain(&format!(
        "Slideshow opens fullscreen on the wrong monitor\n\n{body}"
    ));
    assert_eq!(
        (shown(&result), &result["would_comment"]),
        (vec![1], &true.into())
    );
    assert_eq!(
        tracker.explain("Slideshow music is too quiet\n\nI can hardly hear it.")["would_comment"],
        false
    );
}

#[test]
fn a_repository_sees_only_its_own_history() {
    let tracker = Tracker::with([]);
    succeeds(tracker.import(
        "example/secret",
        [issue(1, 2, "Does not start", SYMBOL_ERROR).fixed(3)],
    ));
    assert_eq!(
        tracker.explain(SYMBOL_ERROR)["related"],
        serde_json::json!([])
    );
}

#[test]
fn search_reads_chinese_symbols_and_punctuation() {
    let tracker = Tracker::with([
        issue(1, 2, "升级之后编译失败", "使用clang构建时找不到头文件"),
        issue(2, 2, "Crash", SYMBOL_ERROR),
    ]);
    assert_eq!(tracker.search("找不到头文件"), [1]);
    assert_eq!(tracker.search("TileDecoder::decode_progressive_row"), [2]);
    assert_eq!(tracker.search("title:(\"progressive AND [row*"), [2]);
    assert_eq!(
        tracker
            .run(&["search", "zzyzx", "--repo", REPO])
            .status
            .code(),
        Some(1)
    );
}

#[test]
fn nor_does_it_push_out_one_that_is_solved_and_still_open() {
    let open = (10..110).map(|number| {
        issue(number, 300, "Viewer does not start", SYMBOL_ERROR).comment(301, "visitor", "Me too.")
    });
    let body = format!("The nightly package is broken on my laptop.\n{SYMBOL_ERROR}");
    let solved = issue(1, 2, "Packaging trouble", &body)
        .comment(
            3,
            "maintainer",
            "Run `sudo ldconfig` after installing libtiles.",
        )
        .comment(4, "reporter1", "That fixed it, thanks!");
    let tracker = Tracker::with(open.chain([solved]));
    let result = tracker.explain(&format!("Viewer does not start\n\n{SYMBOL_ERROR}"));
    assert_eq!(shown(&result)[0], 1);
}

#[test]
fn a_shared_commonplace_error_is_not_the_same_problem() {
    let crash = "Segmentation fault (core dumped)";
    let body = format!("I open a large TIFF scan and zoom in.\n{crash}");
    let tracker = Tracker::with([issue(1, 2, "Zooming a scan kills it", &body).fixed(3)]);
    let report =
        format!("Dies when I unplug my camera\n\nImporting over USB, cable pulled:\n{crash}");
    assert!(shown(&tracker.explain(&report)).is_empty());
}

#[test]
fn a_thread_that_is_no_news_earns_no_comment() {
    let (title, body) = (
        "Fullscreen slideshow opens on the wrong monitor",
        "With two monitors the slideshow opens on the other display and cannot be moved.",
    );
    let comments = |earlier: Issue| {
        let tracker = Tracker::with([earlier, issue(2, 9, title, body)]);
        tracker.replayed(2)["would_comment"] == true
    };
    let open = issue(1, 2, title, body);
    let mut own = open.clone();
    own.0["user"]["login"] = "reporter2".into();
    assert!(comments(open.clone()));
    assert!(!comments(own));
    assert!(!comments(open.closed(5, "state_reason", "not_planned")));
}

#[test]
fn a_solved_error_that_no_signature_knows_earns_a_comment() {
    let error = "viewer: error: tile pyramid manifest disagrees with sidecar checksum ledger";
    let solved = issue(
        1,
        2,
        "Old albums are blank",
        &format!("Since Tuesday:\n\n{error}"),
    )
    .fixed(3);
    let result =
        Tracker::with([solved]).explain(&format!("Holiday photos will not load\n\n{error}"));
    assert_eq!(
        (shown(&result), &result["would_comment"]),
        (vec![1], &true.into())
    );
}

#[test]
fn two_reports_that_say_almost_nothing_are_not_alike() {
    let tracker = Tracker::with([issue(1, 2, "Build failed", "Please help.")]);
    assert_eq!(
        tracker.explain("Build failed\n\nPlease help.")["would_comment"],
        false
    );
}

#[test]
fn search_finds_a_title_by_a_word_of_the_issue_form_or_by_a_number() {
    let form = "### Backend\n\nCUDA\n\n### What happened";
    let others = (10..30).map(|number| issue(number, 2, "Slow to start", form));
    let tracker = Tracker::with(others.chain([
        issue(1, 2, "CUDA runs out of memory", form),
        issue(2, 2, "Black window on a 4090", form),
        issue(3, 2, "No tiles since 6.1.2", form),
    ]));
    for (query, number) in [("cuda", 1), ("4090", 2), ("6.1.2", 3)] {
        assert_eq!(tracker.search(query).first(), Some(&number), "{query}");
    }
}
