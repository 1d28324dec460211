CREATE TABLE public.dq_alerts (
    id bigint NOT NULL,
    topic text NOT NULL,
    audience text NOT NULL,
    channel text NOT NULL,
    address text NOT NULL,
    period bigint NOT NULL,
    run_id text,
    level text NOT NULL,
    title text NOT NULL,
    problems json NOT NULL,
    open boolean NOT NULL,
    number integer NOT NULL,
    state text NOT NULL,
    note text,
    created bigint NOT NULL,
    due bigint NOT NULL,
    sent bigint,
    attempts integer NOT NULL,
    reached json NOT NULL,
    claimant text,
    touched double precision,
    subscription json NOT NULL,
    notice json NOT NULL
);
CREATE SEQUENCE public.dq_alerts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.dq_alerts_id_seq OWNED BY public.dq_alerts.id;
CREATE TABLE public.dq_baseline_instances (
    baseline text NOT NULL,
    period bigint NOT NULL,
    alert_time bigint NOT NULL,
    deadline bigint NOT NULL,
    warned_at bigint,
    done boolean NOT NULL
);
CREATE TABLE public.dq_calls (
    phone text NOT NULL,
    at bigint NOT NULL
);
CREATE TABLE public.dq_changes (
    id bigint NOT NULL,
    collection text NOT NULL,
    name text NOT NULL,
    at bigint NOT NULL,
    action text NOT NULL,
    author text,
    text text NOT NULL
);
CREATE SEQUENCE public.dq_changes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.dq_changes_id_seq OWNED BY public.dq_changes.id;
CREATE TABLE public.dq_format (
    version integer NOT NULL
);
CREATE TABLE public.dq_logs (
    run bigint NOT NULL,
    packed bytea NOT NULL
);
CREATE TABLE public.dq_marks (
    monitor text NOT NULL,
    kind text NOT NULL,
    period bigint NOT NULL,
    metric text NOT NULL,
    note text,
    author text,
    at bigint NOT NULL
);
CREATE TABLE public.dq_points (
    series text NOT NULL,
    period bigint NOT NULL,
    point text NOT NULL
);
CREATE TABLE public.dq_problem_rows (
    run_id text NOT NULL,
    "position" integer NOT NULL,
    label text NOT NULL,
    path text NOT NULL,
    rows bigint,
    expires bigint NOT NULL
);
CREATE TABLE public.dq_results (
    series text NOT NULL,
    period bigint NOT NULL,
    run bigint NOT NULL,
    "position" integer NOT NULL,
    rule text NOT NULL,
    status text NOT NULL,
    value text,
    low text,
    expected text,
    high text,
    detail text NOT NULL
);
CREATE TABLE public.dq_rules (
    id text NOT NULL,
    label text NOT NULL,
    definition text NOT NULL
);
CREATE TABLE public.dq_runs (
    id bigint NOT NULL,
    run_id text NOT NULL,
    monitor text NOT NULL,
    kind text NOT NULL,
    at bigint NOT NULL,
    period bigint NOT NULL,
    timezone text NOT NULL,
    table_name text NOT NULL,
    partition text,
    owner text,
    task text,
    started bigint NOT NULL,
    seconds double precision NOT NULL,
    status text NOT NULL,
    blocked boolean NOT NULL,
    rules integer NOT NULL,
    failed integer NOT NULL
);
CREATE SEQUENCE public.dq_runs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.dq_runs_id_seq OWNED BY public.dq_runs.id;
CREATE TABLE public.dq_task_events (
    id bigint NOT NULL,
    kind text NOT NULL,
    state text NOT NULL,
    pipeline text NOT NULL,
    task text NOT NULL,
    cycle bigint NOT NULL,
    baseline text NOT NULL,
    message text NOT NULL,
    raised bigint NOT NULL,
    recovered bigint,
    paused_until bigint,
    handler text,
    note text
);
CREATE SEQUENCE public.dq_task_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.dq_task_events_id_seq OWNED BY public.dq_task_events.id;
CREATE TABLE public.dq_task_runs (
    id bigint NOT NULL,
    pipeline text NOT NULL,
    cycle bigint NOT NULL,
    task text NOT NULL,
    attempt text,
    started bigint NOT NULL,
    finished bigint,
    status text NOT NULL,
    message text,
    process text,
    heartbeat bigint
);
CREATE SEQUENCE public.dq_task_runs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.dq_task_runs_id_seq OWNED BY public.dq_task_runs.id;
ALTER TABLE ONLY public.dq_alerts ALTER COLUMN id SET DEFAULT nextval('public.dq_alerts_id_seq'::regclass);
ALTER TABLE ONLY public.dq_changes ALTER COLUMN id SET DEFAULT nextval('public.dq_changes_id_seq'::regclass);
ALTER TABLE ONLY public.dq_runs ALTER COLUMN id SET DEFAULT nextval('public.dq_runs_id_seq'::regclass);
ALTER TABLE ONLY public.dq_task_events ALTER COLUMN id SET DEFAULT nextval('public.dq_task_events_id_seq'::regclass);
ALTER TABLE ONLY public.dq_task_runs ALTER COLUMN id SET DEFAULT nextval('public.dq_task_runs_id_seq'::regclass);
INSERT INTO public.dq_alerts VALUES (1, 'monitor:orders', '844c5641f48fc373', 'callback', '__main__.note', 1772323200000000, 'd32ddda0f72a', 'critical', 'Not blocked: orders failed 1 of 4 rules', '["weak:critical:ae1261888732973bf88f4b59"]', true, 1, 'sent', NULL, 1772341200000000, 1772341200000000, 1772341200000000, 1, '{"": "__main__.note"}', NULL, 1798894120.9048374, '{"channel": "callback", "callback": "__main__.note"}', '{"title": "Not blocked: orders failed 1 of 4 rules", "lines": ["Run d32ddda0f72a on orders, 2026-03-01 05:00 UTC", "- id is between 1 and 2 [critical]: 1 of 3 rows (33.3%) breaks the rule, expected = 0"], "level": "critical", "topic": "monitor:orders", "period": "2026-03-01T00:00:00+00:00", "problems": ["weak:critical:ae1261888732973bf88f4b59"], "once": false, "lasting": false, "owner": null, "task_owner": null, "run_id": "d32ddda0f72a", "link": null, "payload": {}, "timezone": "UTC"}');
INSERT INTO public.dq_alerts VALUES (2, 'monitor:orders', '844c5641f48fc373', 'callback', '__main__.note', 1772409600000000, '97b0eee91a05', 'critical', 'Blocked: orders failed 2 of 4 rules', '["strong:critical:83f7d8aa10fc7b620ae94058", "weak:critical:ae1261888732973bf88f4b59"]', true, 2, 'sent', NULL, 1772427600000000, 1772427600000000, 1772427600000000, 1, '{"": "__main__.note"}', NULL, 1798894121.027367, '{"channel": "callback", "callback": "__main__.note"}', '{"title": "Blocked: orders failed 2 of 4 rules", "lines": ["Run 97b0eee91a05 on orders, 2026-03-02 05:00 UTC", "- shop is found in shop of shops [critical, blocks]: 1 of 3 rows (33.3%) breaks the rule, the same as 1 day earlier (1); expected a difference < 0", "- id is between 1 and 2 [critical]: 1 of 3 rows (33.3%) breaks the rule, expected = 0"], "level": "critical", "topic": "monitor:orders", "period": "2026-03-02T00:00:00+00:00", "problems": ["strong:critical:83f7d8aa10fc7b620ae94058", "weak:critical:ae1261888732973bf88f4b59"], "once": false, "lasting": false, "owner": null, "task_owner": null, "run_id": "97b0eee91a05", "link": null, "payload": {}, "timezone": "UTC"}');
INSERT INTO public.dq_alerts VALUES (3, 'monitor:orders', '844c5641f48fc373', 'callback', '__main__.note', 1772409600000000, '19b9fa773c6e', 'critical', 'Not blocked: orders failed 1 of 4 rules', '["weak:critical:ae1261888732973bf88f4b59"]', true, 3, 'sent', NULL, 1772431200000000, 1772431200000000, 1772431200000000, 1, '{"": "__main__.note"}', NULL, 1798894121.2147305, '{"channel": "callback", "callback": "__main__.note"}', '{"title": "Not blocked: orders failed 1 of 4 rules", "lines": ["Run 19b9fa773c6e on orders, 2026-03-02 06:00 UTC", "- id is between 1 and 2 [critical]: 1 of 3 rows (33.3%) breaks the rule, expected = 0"], "level": "critical", "topic": "monitor:orders", "period": "2026-03-02T00:00:00+00:00", "problems": ["weak:critical:ae1261888732973bf88f4b59"], "once": false, "lasting": false, "owner": null, "task_owner": null, "run_id": "19b9fa773c6e", "link": null, "payload": {}, "timezone": "UTC"}');
INSERT INTO public.dq_alerts VALUES (4, 'monitor:orders', '844c5641f48fc373', 'callback', '__main__.note', 1772496000000000, '0dca4372214d', 'critical', 'Blocked: orders failed 2 of 4 rules', '["strong:critical:0685eb10e8e55b655efb8b08", "weak:critical:ae1261888732973bf88f4b59"]', true, 4, 'sent', NULL, 1772517600000000, 1772517600000000, 1772517600000000, 1, '{"": "__main__.note"}', NULL, 1798894121.3047366, '{"channel": "callback", "callback": "__main__.note"}', '{"title": "Blocked: orders failed 2 of 4 rules", "lines": ["Run 0dca4372214d on orders, 2026-03-03 06:00 UTC", "- shop is found in shop of shops [critical, blocks]: 1 of 3 rows (33.3%) breaks the rule, the same as 1 day earlier (1); expected a difference < 0", "- id is between 1 and 2 [critical]: 1 of 3 rows (33.3%) breaks the rule, expected = 0"], "level": "critical", "topic": "monitor:orders", "period": "2026-03-03T00:00:00+00:00", "problems": ["strong:critical:0685eb10e8e55b655efb8b08", "weak:critical:ae1261888732973bf88f4b59"], "once": false, "lasting": false, "owner": null, "task_owner": null, "run_id": "0dca4372214d", "link": null, "payload": {}, "timezone": "UTC"}');
INSERT INTO public.dq_alerts VALUES (5, 'baseline:loaded:2026-03-03T00:00:00+00:00', '844c5641f48fc373', 'callback', '__main__.note', 1772496000000000, NULL, 'warning', 'Baseline loaded is at risk', '["at_risk running"]', true, 1, 'sent', NULL, 1772517600000000, 1772517600000000, 1772517600000000, 1, '{"": "__main__.note"}', NULL, 1798894121.5564992, '{"channel": "callback", "callback": "__main__.note"}', '{"title": "Baseline loaded is at risk", "lines": ["The cycle of 2026-03-03 00:00 is due at 08:00 (UTC), with the alert time at 08:00.", "In the way: load (failed).", "There is too little history for a forecast: 2 earlier cycles on record, and 3 are needed."], "level": "warning", "topic": "baseline:loaded:2026-03-03T00:00:00+00:00", "period": "2026-03-03T00:00:00+00:00", "problems": ["at_risk running"], "once": false, "lasting": false, "owner": null, "task_owner": null, "run_id": null, "link": null, "payload": {"forecast": {"baseline": "loaded", "status": "at_risk", "cycle": "2026-03-03T00:00:00+00:00", "now": "2026-03-03T06:00:00+00:00", "alert_time": "2026-03-03T08:00:00+00:00", "deadline": "2026-03-03T08:00:00+00:00", "finish": null, "finish_p90": null, "mean_finish": null, "done": false, "on_time_probability": null, "critical_path": [], "obstacles": ["load"], "unknown_because": "There is too little history for a forecast: 2 earlier cycles on record, and 3 are needed."}}, "timezone": "UTC"}');
INSERT INTO public.dq_baseline_instances VALUES ('loaded', 1772496000000000, 1772524800000000, 1772524800000000, 1772517600000000, false);
INSERT INTO public.dq_changes VALUES (1, 'monitors', 'orders', 1772341200000000, 'created', 'data-team', 'version: 1
name: orders
table:
  connection: prod.sqlite
  name: orders
base: ".."
timezone: UTC
subscriptions:
  - channel: callback
    callback: __main__.note
rules:
  - kind: row_count
    expect:
      kind: fluctuation
      baselines: 1d
      critical: 50%
  - kind: references
    col: shop
    other_table:
      connection: prod.sqlite
      name: shops
    other_col: shop
    expect:
      kind: difference
      baselines: 1d
      normal: "< 0"
  - kind: not_null
    col: id
  - kind: between
    col: id
    low: 1
    high: 2
    severity: weak
    retain: true
');
INSERT INTO public.dq_changes VALUES (2, 'monitors', 'orders', 1772427600000000, 'changed', 'data-team', 'version: 1
name: orders
table:
  connection: prod.sqlite
  name: orders
base: ".."
timezone: UTC
subscriptions:
  - channel: callback
    callback: __main__.note
rules:
  - kind: row_count
    expect:
      kind: fluctuation
      baselines: 1d
      critical: 50%
  - kind: references
    col: shop
    other_table:
      connection: prod.sqlite
      name: shops
      timeout: 1m
    other_col: shop
    expect:
      kind: difference
      baselines: 1d
      normal: "< 0"
  - kind: not_null
    col: id
  - kind: between
    col: id
    low: 1
    high: 2
    severity: weak
    retain: true
');
INSERT INTO public.dq_changes VALUES (3, 'pipelines', 'nightly', 1772517600000000, 'created', 'data-team', 'version: 1
name: nightly
tasks:
  - name: load
timezone: UTC
');
INSERT INTO public.dq_changes VALUES (4, 'baselines', 'loaded', 1772517600000000, 'created', 'data-team', 'version: 1
name: loaded
tasks: [load]
due: "08:00"
pipeline: nightly
timezone: UTC
subscriptions:
  - channel: callback
    callback: __main__.note
');
INSERT INTO public.dq_changes VALUES (5, 'monitors', 'by-hand', 1772517600000000, 'edited', NULL, 'version: 1
table: {connection: prod.sqlite, name: orders}
scope: id=$[dd]
rules:
  - {kind: row_count}
');
INSERT INTO public.dq_format VALUES (1);
INSERT INTO public.dq_logs VALUES (1, '\x789ced547f6bdb3010fd2a4760e0748e2bc75d07611d64a9cbd26536242edb5886eb584a2dec5aae242f0da5df7d273b6bd32d8332b6ff02fe71ba77774fba7bf65da712054fd79d01dcdddbd029c4159a9d3ee91ff788d7232e90570342f07ad93c6194b134e7e515084999549028104bf863bc332f0b96c812330620c50a5251977a009e0d2bae332805645c6921d7b014125ca0c91a30a1e04cc29ae9ed7495890ab8c2c0baa4c0cbd681ece6ad06988cb6675814589ee7782fbab0902cc915e88c81ac0bf66cd65472cdd3a41800a78673c1f48ab1124313e4ee3f938cdd562cd58cc2099079391245814bd33c135249b128d8755b028bed269a97337fe28f2290048633f84e6c48ddc672e16c1a7e046b832be792d34b83488cb146c35964a1cff4a6f146fee7a80ba3703219463ebc1b07c3e997ae0152d7de4a4e495bf6b29d6fe3534d9c864feffda90f9685316fc0ed42380563bf857eb73b2f3fb04ae3b6cd9071369bd3c5e674876dad9872a9d734d1494c57b15a2b8d38bd490ff18e75a2f258d6654cf5895113f188fb08707a42bd3ea53421cbd7fde4d0b4b7e73955226f6aa60125c58b0711bac7a8ba663e4750254a31ea4020342c0a91e68cda902c35ce9938aeab9c0e8a1e6b48ce140aff6b67d3cd51781144d64173f06bec67bbc6a6faa60b016c99388ef10c823082e0623281c8f86e5b9f59fbc169b775baad6d2abaf623436f63a66e8bf57761a4c5bc1d3bd9398edf188f9eaa453b0736d4c4c90d78fb8b94fe8b7826fe5904e7e13878a0c96d68e8b3a7eca7e359340ed0481bc5e77fbfb79fbb69fe0f3b948c015b936b20d13c6b026160da93e197bb998b364ad9ab63af8ebd3af6ead8ab63af8e7fa88e6ff73f000f821f07');
INSERT INTO public.dq_logs VALUES (2, '\x789ced547f6fd33010fd2aa74a48c9483327d9985636a4aecb44a124529b091043996bbbab952cc96c87b59af6ddb193d275502484e0bf4af9f17cef7c77be7bc943a72a734e969d1e3c3c3ad0c9cb1b0d3b3ef25f7551d0453ea0c31e42fa7ad93c61306724e3c50d94823221014b2867f05b7ff7aa20822b4e70de03392f2be01266655d50e0456bd0dbcd5bf6c033380051de4bb082c00d5ed830150c6712d49c81a873e63448e25b66327b40f11218163967022ccf7e0d6c5131a218050c94cf664cb082303801b45908a7a68c2953f78c153a0ad6e5f87f987f9de0d4c41c9479ae97a621c6a512e53467b76d081d6c7ba2ab62128ec2410202417f02df9003c46b900717e3f803582b5ebad79c5e1b46681f6bd09f2496b6997635d624fc94d8308847a37e12c2d930ea8f3fdb86209eb3b199a036ec753bb3c6261b3f051fdf86e3102c4bfb9c8067433c0683df806fdb57c57b56295db63e8e19d7ea74a939dd7e1b2ba55ca825c50aa7f43e954ba9344fefc8bebe538565968aba48a93a350a4101f29f084e4f8f8fa6883176ec6174b86fdadb0ddc0a8bbb9a29a80bc5f3b5b0bc23ad24dfb4f4002a2c25a32e9ce525c9187500cf941e3f72517020dd8e56b10e2038935ac95f3aab560ee2cb28b1f69a53dfea66b66bddd1d0b420820da867319c401427105d8e469018dba2b59975189ddbadd16bb189e8394f19ba2b48bc96f3b771a8e5822d956c9dc52f190f9e4b45b97b0ed4c8cd0cb9f84947ff4539a3f0228177f1305aa7c91c68d2cf9f673f1f4e9261a40169e49efd7d6d3faa69fe175b64ac1d3626d75065f3ac11c49169cf5c7fb6abb928a3949d3a76ead8a963a78e9d3a76eaf887eaf8faf81d82110bef');
INSERT INTO public.dq_logs VALUES (3, '\x789ced546d6f9b3010fe2ba74893a023d440d7aad13a294ba9962e0329a1daa665a2043bc58202b5cdd2a8ea7fdf19b2be6c99344ddbb748bc9cef39dfe3bb7be0ae5757054fd7bd01dcdd5bd02baa2b347b2e710ffbc4eb1317c8e18010bc5eb64f18652ccd79790595a04c484824544bf86dbc3d2f0b968812770c4066550d5cc2b26a4a0abcec1cb85dbfe5001c6d7b20aa9504c3f36cef85090bc1925c82ca1888a66016acb8caa0ac20e35255628dc9046ea4c91a90a7e04cc09aa979990aae789a1403e054732e985a3156626882dcee1f92b1db9aa58a513801322f475551e05257af436a512d0a76dda5c064db89e6e5cc9ff8a3080481e10cbe110b52a7b51c389b861fc0d8e0d2bee4f4522302638cd1701619e8d3bd69bd91ff293261144e26c3c887b7e36038fd6c6a2075ac279b53d2a5bdec06d4fa641ba7e0e33b7fea836160cc6b704c08a7a0ed37e09ae6bc7ccf6a85c7c672f46c36d5c5babafd2e574cb9506b9aa824a6ab58aea5429cdea4fb78c72a91792c9a32a6ea44cb8178c47d04383d718e17c7cbe4e8c84b0fd9be6e6fdfb3eb44dc344c41532a5e3ca8c83942d9b8baa507502752326a4350295814559a336a41b2543867629357c7d2eea16c3189e04ca274bff436ed1c85174164ecb5955f6343bb3576d5d76d08e08989f318cf200823082e261388b4efb6f3e9b51f9c9a9dd3e96c9dd1b11e19fa1b33753accdd86910ef3b69c64eb3c7e613c782e1765ef59d0103bd7e0ed4f5afa2fea99f867119c87e3e08126b7a0a5cf9eb39f8e67d13840236d259ffffdd97e9ca6fd416c9132063c995c0b55edb3211006ba3d197eba9bb928ad949d3a76ead8a963a78e9d3a76eaf887eaf87aff1d6c57089a');
INSERT INTO public.dq_logs VALUES (4, '\x789ced54616f9b3010fd2ba74893a0a3d440d44d593b294da9962e0329a1daa675a2aeed341604a86d964455fffb6cc8d274cba469dabe453270be77dc9ddf3d78e85465cec9aad3838747073a7979a7cd8e8ffce34314e805e8b887905e2f9b3b0c668c64bcb883525026246009e5147e1bef5e174470c509ce7b206765055cc2b4ac0b0abc681dfa75f3943df08c1d80281712ac2070831736dc0a8633096ac640d439731a4be23933953da078050c8b9c33019667bf01b6ac18518c0206caa753265841189c00da6e8453d3c62d530bc60a9d05eb76fc3facbf29706a720eca3cd75b438809a944799bb3799b4227db5de8ba9884a370908040d09fc037e400f11acb838b71fc01ac352edd1b4e6f0c22748c35e84f124bfb0c5d8d37093f25360ce2d1a89f8470368cfae3cfb60188e76cbd4c509bf6a69d59e3934d9c828fefc2710896a5634ec0b3211e83b1df826fdbd7c57b5629ddb63e8e19d7fa74a939dd519b2ba55ca815c50aa77491ca95541aa7f7e4485fa9c2324b455da4549d1a85a000054f00a7a78812dc0d5ef9bed7a54786dec3c0adb0b8af9982ba503cdf08cb7bad95e41b4abb5061291975e12c2f49c6a80378aaf4f8918b025fba1dad629d407026b592bf74d6540ee2ab28b10e9a53cf3599ed5e331a1a0a22d832f52c861388e204a2abd10812e35bb63eb30fa373bb757aad6d327ace5385c3b549bc16f37761a8c5821d9dec9cc52f15bbcfa5a2dc03076ae466065cfea4a3ffa29c517891c0653c8c366532079af2b3e7d5cf8793641869833472cffebeb71fdd34ff8b1d32d6015b936ba0b2b9d708e2c8d033d39fed7a2eca2865af8ebd3af6ead8ab63af8ebd3afea13abe3e7e078ba80bb5');
INSERT INTO public.dq_logs VALUES (5, '\x789c3d8e410ac2301444af32646b0d3f150a165cb9f702d6454c7e6bb02635691129bdbbb18bc230cce231bc590ca177e62b6acc4b01d1872e4f515259ede99003aa6aa29cddda383fd83c9def10a2e598a013428b8d5758b18d2fe03c9c3d91928d7fb14e53645b23860f4c98fc5843359efe170a834e89adc4258cb8f7c13cd916d0edc8112489481d9314d9f13d71749cb2e75588dbf2038039373d');
INSERT INTO public.dq_logs VALUES (6, '\x789c3d8e410a83301444af32645b2bdf145c04baeabe17a85da4c9d7066d6213a514f1ee4d5d08c3308bc7f0163186c199af5058d60262085d9e4292ac8f74ca01d58a28e7b0352e4f36bdf31d42b41c13744268b1f3121bb6f3059c87b3679265e35facd31cd92ac4f08109b39f14aac6d3ffa2c2a853625be21a263c86607ab605743b7104954454a55264c5f7ccd171ca9a3721eeeb0f4b3e3706');
INSERT INTO public.dq_logs VALUES (7, '\x789c4d8e410a83301444af32645b0d5fa50a81aebaef056a17d67c6dd02636514a11efdeb42b611866f118de2a26379af62314d62d81185d1fa7c8292f532a6240a5228a39fc1be707b783b13d9cd7ec039a00d761cfd39e4f602c8c3e51216bfbe4262c9eb582776fb46eb1b342565bfa5d64989a10584b5cdc8cfbe8da817582a69bd9a39215a7740c5244c7d7c2de70889e57216edb1787c3377c');
INSERT INTO public.dq_marks VALUES ('orders', 'incident', 1772323200, '83f7d8aa10fc7b620ae94058', 'made up', 'data-team', 1772427600000000);
INSERT INTO public.dq_points VALUES ('6ae64d8de51b5a784c50a27c4b52dbfb0d5fe321', 1772323200, '3');
INSERT INTO public.dq_points VALUES ('6ae64d8de51b5a7883f7d8aa10fc7b620ae94058', 1772323200, '1');
INSERT INTO public.dq_points VALUES ('6ae64d8de51b5a787f8d0476c86940a5449b08ce', 1772323200, '0');
INSERT INTO public.dq_points VALUES ('6ae64d8de51b5a78ae1261888732973bf88f4b59', 1772323200, '1');
INSERT INTO public.dq_points VALUES ('6ae64d8de51b5a7883f7d8aa10fc7b620ae94058', 1772409600, '1');
INSERT INTO public.dq_points VALUES ('6ae64d8de51b5a784c50a27c4b52dbfb0d5fe321', 1772409600, '3');
INSERT INTO public.dq_points VALUES ('6ae64d8de51b5a780685eb10e8e55b655efb8b08', 1772409600, '1');
INSERT INTO public.dq_points VALUES ('6ae64d8de51b5a787f8d0476c86940a5449b08ce', 1772409600, '0');
INSERT INTO public.dq_points VALUES ('6ae64d8de51b5a78ae1261888732973bf88f4b59', 1772409600, '1');
INSERT INTO public.dq_points VALUES ('6ae64d8de51b5a784c50a27c4b52dbfb0d5fe321', 1772496000, '3');
INSERT INTO public.dq_points VALUES ('6ae64d8de51b5a780685eb10e8e55b655efb8b08', 1772496000, '1');
INSERT INTO public.dq_points VALUES ('6ae64d8de51b5a787f8d0476c86940a5449b08ce', 1772496000, '0');
INSERT INTO public.dq_points VALUES ('6ae64d8de51b5a78ae1261888732973bf88f4b59', 1772496000, '1');
INSERT INTO public.dq_points VALUES ('87c7c867dc8ffc0f4c50a27c4b52dbfb0d5fe321', 1772323200, '1');
INSERT INTO public.dq_points VALUES ('87c7c867dc8ffc0f4c50a27c4b52dbfb0d5fe321', 1772409600, '1');
INSERT INTO public.dq_points VALUES ('87c7c867dc8ffc0f4c50a27c4b52dbfb0d5fe321', 1772496000, '1');
INSERT INTO public.dq_problem_rows VALUES ('d32ddda0f72a', 3, 'id is between 1 and 2', 'problem_rows/orders_dirtydata_dw_system_dqc/dqc_task_run_dt=20260301/dqc_task_id=d32ddda0f72a/rule-3.parquet', 1, 1773637200000000);
INSERT INTO public.dq_problem_rows VALUES ('97b0eee91a05', 3, 'id is between 1 and 2', 'problem_rows/orders_dirtydata_dw_system_dqc/dqc_task_run_dt=20260302/dqc_task_id=97b0eee91a05/rule-3.parquet', 1, 1773723600000000);
INSERT INTO public.dq_problem_rows VALUES ('19b9fa773c6e', 3, 'id is between 1 and 2', 'problem_rows/orders_dirtydata_dw_system_dqc/dqc_task_run_dt=20260302/dqc_task_id=19b9fa773c6e/rule-3.parquet', 1, 1773727200000000);
INSERT INTO public.dq_problem_rows VALUES ('0dca4372214d', 3, 'id is between 1 and 2', 'problem_rows/orders_dirtydata_dw_system_dqc/dqc_task_run_dt=20260303/dqc_task_id=0dca4372214d/rule-3.parquet', 1, 1773813600000000);
INSERT INTO public.dq_results VALUES ('6ae64d8de51b5a784c50a27c4b52dbfb0d5fe321', 1772323200, 1, 0, 'b58ccf0dd0f0482b', 'learning', '3', NULL, NULL, NULL, '{"message":"3, with no history for 1 day earlier yet","rows":3,"skipped":0,"seconds":0.000565,"baselines":[["1d","learning",null,null,null]]}');
INSERT INTO public.dq_results VALUES ('6ae64d8de51b5a7883f7d8aa10fc7b620ae94058', 1772323200, 1, 1, 'a8cb0f0204a42545', 'learning', '1', NULL, NULL, NULL, '{"message":"1 of 3 rows (33.3%) breaks the rule, with no history for 1 day earlier yet","rows":3,"skipped":0,"seconds":0.000565,"baselines":[["1d","learning",null,null,null]]}');
INSERT INTO public.dq_results VALUES ('6ae64d8de51b5a787f8d0476c86940a5449b08ce', 1772323200, 1, 2, '5248cc021565e168', 'passed', '0', '0.0', NULL, '0.0', '{"message":"0 of 3 rows break the rule, expected = 0","rows":3,"skipped":0,"seconds":0.000565}');
INSERT INTO public.dq_results VALUES ('6ae64d8de51b5a78ae1261888732973bf88f4b59', 1772323200, 1, 3, '66f9a9aef1f1ae8b', 'critical', '1', '0.0', NULL, '0.0', '{"message":"1 of 3 rows (33.3%) breaks the rule, expected = 0","rows":3,"skipped":0,"seconds":0.000565}');
INSERT INTO public.dq_results VALUES ('6ae64d8de51b5a784c50a27c4b52dbfb0d5fe321', 1772409600, 2, 0, 'b58ccf0dd0f0482b', 'passed', '3', '1.5', '3.0', '4.5', '{"message":"3, the same as 1 day earlier (3); expected a change within 50%","rows":3,"skipped":0,"seconds":0.000367,"baselines":[["1d","passed",3,0.0,1772323200]]}');
INSERT INTO public.dq_results VALUES ('6ae64d8de51b5a7883f7d8aa10fc7b620ae94058', 1772409600, 2, 1, 'a8cb0f0204a42545', 'critical', '1', NULL, '1.0', '1.0', '{"message":"1 of 3 rows (33.3%) breaks the rule, the same as 1 day earlier (1); expected a difference < 0","rows":3,"skipped":0,"seconds":0.000367,"baselines":[["1d","critical",1,0.0,1772323200]]}');
INSERT INTO public.dq_results VALUES ('6ae64d8de51b5a787f8d0476c86940a5449b08ce', 1772409600, 2, 2, '5248cc021565e168', 'passed', '0', '0.0', NULL, '0.0', '{"message":"0 of 3 rows break the rule, expected = 0","rows":3,"skipped":0,"seconds":0.000367}');
INSERT INTO public.dq_results VALUES ('6ae64d8de51b5a78ae1261888732973bf88f4b59', 1772409600, 2, 3, '66f9a9aef1f1ae8b', 'critical', '1', '0.0', NULL, '0.0', '{"message":"1 of 3 rows (33.3%) breaks the rule, expected = 0","rows":3,"skipped":0,"seconds":0.000367}');
INSERT INTO public.dq_results VALUES ('6ae64d8de51b5a784c50a27c4b52dbfb0d5fe321', 1772409600, 3, 0, 'b58ccf0dd0f0482b', 'passed', '3', '1.5', '3.0', '4.5', '{"message":"3, the same as 1 day earlier (3); expected a change within 50%","rows":3,"skipped":0,"seconds":0.003539,"baselines":[["1d","passed",3,0.0,1772323200]]}');
INSERT INTO public.dq_results VALUES ('6ae64d8de51b5a780685eb10e8e55b655efb8b08', 1772409600, 3, 1, '7856ce77b815a5fa', 'learning', '1', NULL, NULL, NULL, '{"message":"1 of 3 rows (33.3%) breaks the rule, with no history for 1 day earlier yet","rows":3,"skipped":0,"seconds":0.003539,"baselines":[["1d","learning",null,null,null]]}');
INSERT INTO public.dq_results VALUES ('6ae64d8de51b5a787f8d0476c86940a5449b08ce', 1772409600, 3, 2, '5248cc021565e168', 'passed', '0', '0.0', NULL, '0.0', '{"message":"0 of 3 rows break the rule, expected = 0","rows":3,"skipped":0,"seconds":0.003539}');
INSERT INTO public.dq_results VALUES ('6ae64d8de51b5a78ae1261888732973bf88f4b59', 1772409600, 3, 3, '66f9a9aef1f1ae8b', 'critical', '1', '0.0', NULL, '0.0', '{"message":"1 of 3 rows (33.3%) breaks the rule, expected = 0","rows":3,"skipped":0,"seconds":0.003539}');
INSERT INTO public.dq_results VALUES ('6ae64d8de51b5a784c50a27c4b52dbfb0d5fe321', 1772496000, 4, 0, 'b58ccf0dd0f0482b', 'passed', '3', '1.5', '3.0', '4.5', '{"message":"3, the same as 1 day earlier (3); expected a change within 50%","rows":3,"skipped":0,"seconds":0.000374,"baselines":[["1d","passed",3,0.0,1772409600]]}');
INSERT INTO public.dq_results VALUES ('6ae64d8de51b5a780685eb10e8e55b655efb8b08', 1772496000, 4, 1, '7856ce77b815a5fa', 'critical', '1', NULL, '1.0', '1.0', '{"message":"1 of 3 rows (33.3%) breaks the rule, the same as 1 day earlier (1); expected a difference < 0","rows":3,"skipped":0,"seconds":0.000374,"baselines":[["1d","critical",1,0.0,1772409600]]}');
INSERT INTO public.dq_results VALUES ('6ae64d8de51b5a787f8d0476c86940a5449b08ce', 1772496000, 4, 2, '5248cc021565e168', 'passed', '0', '0.0', NULL, '0.0', '{"message":"0 of 3 rows break the rule, expected = 0","rows":3,"skipped":0,"seconds":0.000374}');
INSERT INTO public.dq_results VALUES ('6ae64d8de51b5a78ae1261888732973bf88f4b59', 1772496000, 4, 3, '66f9a9aef1f1ae8b', 'critical', '1', '0.0', NULL, '0.0', '{"message":"1 of 3 rows (33.3%) breaks the rule, expected = 0","rows":3,"skipped":0,"seconds":0.000374}');
INSERT INTO public.dq_results VALUES ('87c7c867dc8ffc0f4c50a27c4b52dbfb0d5fe321', 1772323200, 5, 0, 'f4af5f9bed9dabeb', 'measured', '1', NULL, NULL, NULL, '{"message":"1","rows":1,"skipped":0,"seconds":9.5e-05}');
INSERT INTO public.dq_results VALUES ('87c7c867dc8ffc0f4c50a27c4b52dbfb0d5fe321', 1772409600, 6, 0, 'f4af5f9bed9dabeb', 'measured', '1', NULL, NULL, NULL, '{"message":"1","rows":1,"skipped":0,"seconds":9.5e-05}');
INSERT INTO public.dq_results VALUES ('87c7c867dc8ffc0f4c50a27c4b52dbfb0d5fe321', 1772496000, 7, 0, 'f4af5f9bed9dabeb', 'measured', '1', NULL, NULL, NULL, '{"message":"1","rows":1,"skipped":0,"seconds":9.5e-05}');
INSERT INTO public.dq_rules VALUES ('b58ccf0dd0f0482b', 'row count', '{"kind": "row_count", "expect": {"kind": "fluctuation", "baselines": "1d", "critical": "50%"}}');
INSERT INTO public.dq_rules VALUES ('a8cb0f0204a42545', 'shop is found in shop of shops', '{"kind": "references", "col": "shop", "other_table": {"connection": "prod.sqlite", "name": "shops"}, "other_col": "shop", "expect": {"kind": "difference", "baselines": "1d", "normal": "< 0"}}');
INSERT INTO public.dq_rules VALUES ('5248cc021565e168', 'id is not null', '{"kind": "not_null", "col": "id"}');
INSERT INTO public.dq_rules VALUES ('66f9a9aef1f1ae8b', 'id is between 1 and 2', '{"kind": "between", "col": "id", "low": 1, "high": 2, "severity": "weak", "retain": true}');
INSERT INTO public.dq_rules VALUES ('7856ce77b815a5fa', 'shop is found in shop of shops', '{"kind": "references", "col": "shop", "other_table": {"connection": "prod.sqlite", "name": "shops", "timeout": "1m"}, "other_col": "shop", "expect": {"kind": "difference", "baselines": "1d", "normal": "< 0"}}');
INSERT INTO public.dq_rules VALUES ('f4af5f9bed9dabeb', 'row count', '{"kind": "row_count"}');
INSERT INTO public.dq_runs VALUES (1, 'd32ddda0f72a', 'orders', 'run', 1772341200000000, 1772323200, 'UTC', 'orders', NULL, NULL, NULL, 1772341200000000, 0.11498772300001292, 'critical', false, 4, 1);
INSERT INTO public.dq_runs VALUES (2, '97b0eee91a05', 'orders', 'run', 1772427600000000, 1772409600, 'UTC', 'orders', NULL, NULL, NULL, 1772427600000000, 0.033827894000069136, 'critical', true, 4, 2);
INSERT INTO public.dq_runs VALUES (3, '19b9fa773c6e', 'orders', 'run', 1772431200000000, 1772409600, 'UTC', 'orders', NULL, NULL, NULL, 1772431200000000, 0.059264642000016465, 'critical', false, 4, 1);
INSERT INTO public.dq_runs VALUES (4, '0dca4372214d', 'orders', 'run', 1772517600000000, 1772496000, 'UTC', 'orders', NULL, NULL, NULL, 1772517600000000, 0.031568533999916326, 'critical', true, 4, 2);
INSERT INTO public.dq_runs VALUES (5, 'd7707d6d02b2', 'by-hand', 'backfill', 1772323200000000, 1772323200, 'UTC', 'orders', 'id=01', NULL, NULL, 1772517600000000, 0.000194349999901533, 'measured', false, 1, 0);
INSERT INTO public.dq_runs VALUES (6, '704bc4f65056', 'by-hand', 'backfill', 1772409600000000, 1772409600, 'UTC', 'orders', 'id=02', NULL, NULL, 1772517600000000, 9.965899994313077e-05, 'measured', false, 1, 0);
INSERT INTO public.dq_runs VALUES (7, '505094a5d5aa', 'by-hand', 'backfill', 1772496000000000, 1772496000, 'UTC', 'orders', 'id=03', NULL, NULL, 1772517600000000, 7.71249999615975e-05, 'measured', false, 1, 0);
INSERT INTO public.dq_task_events VALUES (1, 'error', 'new', 'nightly', 'load', 1772496000000000, 'loaded', 'Task load failed', 1772517600000000, NULL, NULL, NULL, NULL);
INSERT INTO public.dq_task_runs VALUES (1, 'nightly', 1772323200000000, 'load', NULL, 1772326800000000, 1772330400000000, 'succeeded', NULL, NULL, NULL);
INSERT INTO public.dq_task_runs VALUES (2, 'nightly', 1772409600000000, 'load', NULL, 1772413200000000, 1772416800000000, 'succeeded', NULL, NULL, NULL);
INSERT INTO public.dq_task_runs VALUES (3, 'nightly', 1772496000000000, 'load', NULL, 1772499600000000, 1772503200000000, 'failed', NULL, NULL, NULL);
SELECT pg_catalog.setval('public.dq_alerts_id_seq', 5, true);
SELECT pg_catalog.setval('public.dq_changes_id_seq', 5, true);
SELECT pg_catalog.setval('public.dq_runs_id_seq', 7, true);
SELECT pg_catalog.setval('public.dq_task_events_id_seq', 1, true);
SELECT pg_catalog.setval('public.dq_task_runs_id_seq', 3, true);
ALTER TABLE ONLY public.dq_alerts
    ADD CONSTRAINT dq_alerts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.dq_baseline_instances
    ADD CONSTRAINT dq_baseline_instances_pkey PRIMARY KEY (baseline, period);
ALTER TABLE ONLY public.dq_calls
    ADD CONSTRAINT dq_calls_pkey PRIMARY KEY (phone);
ALTER TABLE ONLY public.dq_changes
    ADD CONSTRAINT dq_changes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.dq_logs
    ADD CONSTRAINT dq_logs_pkey PRIMARY KEY (run);
ALTER TABLE ONLY public.dq_marks
    ADD CONSTRAINT dq_marks_pkey PRIMARY KEY (monitor, kind, period, metric);
ALTER TABLE ONLY public.dq_points
    ADD CONSTRAINT dq_points_pkey PRIMARY KEY (series, period);
ALTER TABLE ONLY public.dq_problem_rows
    ADD CONSTRAINT dq_problem_rows_pkey PRIMARY KEY (run_id, "position");
ALTER TABLE ONLY public.dq_results
    ADD CONSTRAINT dq_results_pkey PRIMARY KEY (series, period, run, "position");
ALTER TABLE ONLY public.dq_rules
    ADD CONSTRAINT dq_rules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.dq_runs
    ADD CONSTRAINT dq_runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.dq_runs
    ADD CONSTRAINT dq_runs_run_id_key UNIQUE (run_id);
ALTER TABLE ONLY public.dq_task_events
    ADD CONSTRAINT dq_task_events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.dq_task_runs
    ADD CONSTRAINT dq_task_runs_pkey PRIMARY KEY (id);
CREATE INDEX dq_alerts_by_address ON public.dq_alerts USING btree (address, touched);
CREATE INDEX dq_alerts_by_run ON public.dq_alerts USING btree (run_id);
CREATE INDEX dq_alerts_by_state ON public.dq_alerts USING btree (state, due);
CREATE INDEX dq_alerts_by_topic ON public.dq_alerts USING btree (topic, audience);
CREATE INDEX dq_changes_by_name ON public.dq_changes USING btree (collection, name, id);
CREATE INDEX dq_results_by_run ON public.dq_results USING btree (run);
CREATE INDEX dq_runs_by_monitor ON public.dq_runs USING btree (monitor, period, id);
CREATE INDEX dq_task_events_by_cycle ON public.dq_task_events USING btree (pipeline, cycle);
CREATE INDEX dq_task_runs_by_attempt ON public.dq_task_runs USING btree (attempt);
CREATE INDEX dq_task_runs_by_cycle ON public.dq_task_runs USING btree (pipeline, cycle, task);
CREATE INDEX dq_task_runs_by_finish ON public.dq_task_runs USING btree (finished);
CREATE INDEX ix_dq_problem_rows_expires ON public.dq_problem_rows USING btree (expires);
