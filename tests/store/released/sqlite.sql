BEGIN TRANSACTION;
CREATE TABLE dq_alerts (
	id INTEGER NOT NULL, 
	topic TEXT NOT NULL, 
	audience TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	address TEXT NOT NULL, 
	period BIGINT NOT NULL, 
	run_id TEXT, 
	level TEXT NOT NULL, 
	title TEXT NOT NULL, 
	problems JSON NOT NULL, 
	open BOOLEAN NOT NULL, 
	number INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	note TEXT, 
	created BIGINT NOT NULL, 
	due BIGINT NOT NULL, 
	sent BIGINT, 
	attempts INTEGER NOT NULL, 
	reached JSON NOT NULL, 
	claimant TEXT, 
	touched DOUBLE, 
	subscription JSON NOT NULL, 
	notice JSON NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "dq_alerts" VALUES(1,'monitor:orders','844c5641f48fc373','callback','__main__.note',1772323200000000,'36f4b052c650','critical','Not blocked: orders failed 1 of 4 rules','["weak:critical:ae1261888732973bf88f4b59"]',1,1,'sent',NULL,1772341200000000,1772341200000000,1772341200000000,1,'{"": "__main__.note"}',NULL,1.79889411794319057464e+09,'{"channel": "callback", "callback": "__main__.note"}','{"title": "Not blocked: orders failed 1 of 4 rules", "lines": ["Run 36f4b052c650 on orders, 2026-03-01 05:00 UTC", "- id is between 1 and 2 [critical]: 1 of 3 rows (33.3%) breaks the rule, expected = 0"], "level": "critical", "topic": "monitor:orders", "period": "2026-03-01T00:00:00+00:00", "problems": ["weak:critical:ae1261888732973bf88f4b59"], "once": false, "lasting": false, "owner": null, "task_owner": null, "run_id": "36f4b052c650", "link": null, "payload": {}, "timezone": "UTC"}');
INSERT INTO "dq_alerts" VALUES(2,'monitor:orders','844c5641f48fc373','callback','__main__.note',1772409600000000,'f05244a97bb9','critical','Blocked: orders failed 2 of 4 rules','["strong:critical:83f7d8aa10fc7b620ae94058", "weak:critical:ae1261888732973bf88f4b59"]',1,2,'sent',NULL,1772427600000000,1772427600000000,1772427600000000,1,'{"": "__main__.note"}',NULL,1.79889411797228765486e+09,'{"channel": "callback", "callback": "__main__.note"}','{"title": "Blocked: orders failed 2 of 4 rules", "lines": ["Run f05244a97bb9 on orders, 2026-03-02 05:00 UTC", "- shop is found in shop of shops [critical, blocks]: 1 of 3 rows (33.3%) breaks the rule, the same as 1 day earlier (1); expected a difference < 0", "- id is between 1 and 2 [critical]: 1 of 3 rows (33.3%) breaks the rule, expected = 0"], "level": "critical", "topic": "monitor:orders", "period": "2026-03-02T00:00:00+00:00", "problems": ["strong:critical:83f7d8aa10fc7b620ae94058", "weak:critical:ae1261888732973bf88f4b59"], "once": false, "lasting": false, "owner": null, "task_owner": null, "run_id": "f05244a97bb9", "link": null, "payload": {}, "timezone": "UTC"}');
INSERT INTO "dq_alerts" VALUES(3,'monitor:orders','844c5641f48fc373','callback','__main__.note',1772409600000000,'471d1be60c7a','critical','Not blocked: orders failed 1 of 4 rules','["weak:critical:ae1261888732973bf88f4b59"]',1,3,'sent',NULL,1772431200000000,1772431200000000,1772431200000000,1,'{"": "__main__.note"}',NULL,1.7988941180281646251e+09,'{"channel": "callback", "callback": "__main__.note"}','{"title": "Not blocked: orders failed 1 of 4 rules", "lines": ["Run 471d1be60c7a on orders, 2026-03-02 06:00 UTC", "- id is between 1 and 2 [critical]: 1 of 3 rows (33.3%) breaks the rule, expected = 0"], "level": "critical", "topic": "monitor:orders", "period": "2026-03-02T00:00:00+00:00", "problems": ["weak:critical:ae1261888732973bf88f4b59"], "once": false, "lasting": false, "owner": null, "task_owner": null, "run_id": "471d1be60c7a", "link": null, "payload": {}, "timezone": "UTC"}');
INSERT INTO "dq_alerts" VALUES(4,'monitor:orders','844c5641f48fc373','callback','__main__.note',1772496000000000,'458dbc539547','critical','Blocked: orders failed 2 of 4 rules','["strong:critical:0685eb10e8e55b655efb8b08", "weak:critical:ae1261888732973bf88f4b59"]',1,4,'sent',NULL,1772517600000000,1772517600000000,1772517600000000,1,'{"": "__main__.note"}',NULL,1.79889411805013608937e+09,'{"channel": "callback", "callback": "__main__.note"}','{"title": "Blocked: orders failed 2 of 4 rules", "lines": ["Run 458dbc539547 on orders, 2026-03-03 06:00 UTC", "- shop is found in shop of shops [critical, blocks]: 1 of 3 rows (33.3%) breaks the rule, the same as 1 day earlier (1); expected a difference < 0", "- id is between 1 and 2 [critical]: 1 of 3 rows (33.3%) breaks the rule, expected = 0"], "level": "critical", "topic": "monitor:orders", "period": "2026-03-03T00:00:00+00:00", "problems": ["strong:critical:0685eb10e8e55b655efb8b08", "weak:critical:ae1261888732973bf88f4b59"], "once": false, "lasting": false, "owner": null, "task_owner": null, "run_id": "458dbc539547", "link": null, "payload": {}, "timezone": "UTC"}');
INSERT INTO "dq_alerts" VALUES(5,'baseline:loaded:2026-03-03T00:00:00+00:00','844c5641f48fc373','callback','__main__.note',1772496000000000,NULL,'warning','Baseline loaded is at risk','["at_risk running"]',1,1,'sent',NULL,1772517600000000,1772517600000000,1772517600000000,1,'{"": "__main__.note"}',NULL,1.79889411820737695696e+09,'{"channel": "callback", "callback": "__main__.note"}','{"title": "Baseline loaded is at risk", "lines": ["The cycle of 2026-03-03 00:00 is due at 08:00 (UTC), with the alert time at 08:00.", "In the way: load (failed).", "There is too little history for a forecast: 2 earlier cycles on record, and 3 are needed."], "level": "warning", "topic": "baseline:loaded:2026-03-03T00:00:00+00:00", "period": "2026-03-03T00:00:00+00:00", "problems": ["at_risk running"], "once": false, "lasting": false, "owner": null, "task_owner": null, "run_id": null, "link": null, "payload": {"forecast": {"baseline": "loaded", "status": "at_risk", "cycle": "2026-03-03T00:00:00+00:00", "now": "2026-03-03T06:00:00+00:00", "alert_time": "2026-03-03T08:00:00+00:00", "deadline": "2026-03-03T08:00:00+00:00", "finish": null, "finish_p90": null, "mean_finish": null, "done": false, "on_time_probability": null, "critical_path": [], "obstacles": ["load"], "unknown_because": "There is too little history for a forecast: 2 earlier cycles on record, and 3 are needed."}}, "timezone": "UTC"}');
CREATE TABLE dq_baseline_instances (
	baseline TEXT NOT NULL, 
	period BIGINT NOT NULL, 
	alert_time BIGINT NOT NULL, 
	deadline BIGINT NOT NULL, 
	warned_at BIGINT, 
	done BOOLEAN NOT NULL, 
	PRIMARY KEY (baseline, period)
);
INSERT INTO "dq_baseline_instances" VALUES('loaded',1772496000000000,1772524800000000,1772524800000000,1772517600000000,0);
CREATE TABLE dq_calls (
	phone TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	PRIMARY KEY (phone)
);
CREATE TABLE dq_changes (
	id INTEGER NOT NULL, 
	collection TEXT NOT NULL, 
	name TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	action TEXT NOT NULL, 
	author TEXT, 
	text TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "dq_changes" VALUES(1,'monitors','orders',1772341200000000,'created','data-team','version: 1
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
INSERT INTO "dq_changes" VALUES(2,'monitors','orders',1772427600000000,'changed','data-team','version: 1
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
INSERT INTO "dq_changes" VALUES(3,'pipelines','nightly',1772517600000000,'created','data-team','version: 1
name: nightly
tasks:
  - name: load
timezone: UTC
');
INSERT INTO "dq_changes" VALUES(4,'baselines','loaded',1772517600000000,'created','data-team','version: 1
name: loaded
tasks: [load]
due: "08:00"
pipeline: nightly
timezone: UTC
subscriptions:
  - channel: callback
    callback: __main__.note
');
INSERT INTO "dq_changes" VALUES(5,'monitors','by-hand',1772517600000000,'edited',NULL,'version: 1
table: {connection: prod.sqlite, name: orders}
scope: id=$[dd]
rules:
  - {kind: row_count}
');
CREATE TABLE dq_format (
	version INTEGER NOT NULL
);
INSERT INTO "dq_format" VALUES(1);
CREATE TABLE dq_logs (
	run INTEGER NOT NULL, 
	packed BLOB NOT NULL, 
	PRIMARY KEY (run)
);
INSERT INTO "dq_logs" VALUES(1,X'789CED546D6FD33010FE2BA74A48C94833A7D9FAA16248A5CB44A124529B09104559EAB88B951077B643574DFBEF9C93B27550A409C1B74A7939DF73778F7DF724779D952839DD74067077EF40A714D768767AA4D7EF12BF4B3C20A70342F07AD93C6194335AF0EA1A84CC9854902A104BF863BC3BAF4A96CA0A330620C51AA8A82B3D00DF8135D739540272AEB4901B580A091E64E90630A1E44CC286E9DD74958B15708581759501AF5A07B29BB71A6032DABE615160F9BEEBBFB06121595A28D039035997ECD9AC5472CD695A0E80678673C1F49AB10A4353E4EE3D938CDDAE18D52C833320F36A24CA1297A679266425C5A264DFDA12586C3FD1BC9A059360148324309CC177E200F51ACB838B69F401AC2DAEDC2B9E5D1944628C351ACE620B7DA6378D370E3EC5368CA2C9641807F0661C0EA79F6D0350CFD949A6A42D7BD5CEB7F1A9264EC3C7B7C13400CBC29857E0D9104DC1D8AFA167DBF3EA3D5B69DCB61932CE667BBAC49CEEB8AD95645CEA4D96EA34C9D689DA288D7876438FF14E74AA8A44D65592E933A326E213EF11E0D999DF5F9E2CC8698FF64FC9B1696FD77757A9BCA9990694142F1F44E8F55175CD7C4E60952AC5321742A161510A5AB0CC8174A971CEC4257D4FB91D543D16919C2954FE97CEB69DA3E8328CADA3E6E4DFB0A1ED1ABB1A983684B063E23CC63308A318C2CBC90462E3BB6D7D661D84E776EBF45ADB54F49C4786EED6A45E8BF5F661A4C5FC3D3BD93B8FDF184F9ECA45BB470ED4C42D0C78FB8B96FE8B7A26C1450CEFA271F8405338D0D0E74FD9CFC7B3781CA2411BC9177FBFB79FBB697E107BA48C013B936B20D13C6B025168DA93E3A7BB9D8B364A39A8E3A08E833A0EEA38A8E3A08E7FA88EAFF73F0044161E80');
INSERT INTO "dq_logs" VALUES(2,X'789CED547F4FDB3010FD2AA74A931296062729203A98544A10DDBA446A83B6694CC1B55D6A2524C1760615E2BBCF4E3A285B274DD3F65FA5FC78BE77BE3BDFBDE4A153953927CB4E1F1E1E1DE8E4E5B5861D1FF9FB5D1474910F68AF8F90BE5E374F182E18C978710DA5A04C48C012CA39FCD6DFBD2C88E08A139CF7412ECA0AB8847959171478D11AF476F3967DF00C0E40947712AC2070835736CC04C39904B56020EA9C390D92F88699CC1E50BC048645CE9900CBB3DF00BBAF18518C0206CAE773265841181C015A2F845353C68CA93BC60A1D05EB72FC3FCCFF94E0D8C41C9679AE97A621C6A512E52C67376D081D6C73A2CB621A8EC3610202C1600ADF9003C46B90076793F803582B5EBA579C5E1946681F6B38982696B6997635D624FC94D8308CC7E34112C2C9281A4C3EDB86209EB3B699A036EC553BB3C6261B3F051FCFC3490896A57D8EC0B3219E80C16FC1B7EDCBE23DAB942E5B1FC78C6B75BAD49C6EB78D95522ED4926285537A97CAA5549AA7B76457DFA9C2324B455DA4541D1B85A000F9CF04A7C773B4E7F77AF8F060363BDC35EDED066E85C56DCD14D485E2F993B0BC03AD24DFB4B40715969251174EF292648C3A80E74A8F1FB9C8DB976E47AB5807109C49ADE42F9D552B87F14594583BCDA96F7433DBB5EE68685A10C11AD4B3184D218A13882EC663488CEDBEB59975189DDAADD16BB189E839CF19BA2B48BC96F33771A8E5820D956C9CC52F197B2FA5A2DC1D076AE46686BCFF4947FF4539E3F02C8177F1287A4A9339D0A45FBCCC7E3A9A26A34803D2C83DFBFBDA7E54D3FC2F36C8583BAC4DAEA1CAE659238823D39E85FE6C57735146295B756CD5B155C7561D5B756CD5F10FD5F1F5F13BEA6A0BC1');
INSERT INTO "dq_logs" VALUES(3,X'789CED546D6BDB3010FE2B476060778E2BDBA565611D64A9CBD26536242EDB5886EB586A2DEC5AA9242F0DA5FF7D273BEBCB96C118DBB7805F4EF79CEED1DD3DF65D6F292A9EAF7B03B8BB77A057892B347B3EF10FFB24E8131FC8E18010BC5EB64F18152C2F797D0542522615640AC425FC36DE9DD715CB648D3B06A00AB104AEE0523435055E770EDC6EDE6A009EB1039062A5C00A02377861C342B2AC54A00B06B2A998032BAE0BA805145C6921D7984CE2469AAD01792ACE24AC999ED7B9E49AE75935004E0DE782E91563358666C8EDFF2119BB5DB25C330AC740E6F54854152E4DF5266429C5A262D75D0A4CB69D685ECFC249384A401218CEE01B7120F75ACB83D369FC01AC0DAEDC0B4E2F0C2231C61A0D6789853ED39BD69B849F121B46F164324C42783B8E86D3CFB60172CF79B239275DDA8B6E40AD4FB5711A3EBE0BA7215816C6BC06CF86780AC67E03BE6DCFEBF76CA9F1D8588E99CDA6BAD454B7DFE54A29977A4D339DA57495AAB5D288D39B7C1FEF5467AA4C6553A7541F1B399080F88F00A7C707471EF516EC90E447D9BE696F3F709799BC699886A6D6BC7A50917784B2F14D4B0F609929C5A80B91D0B0A8445E32EA4076A971CEC425DE2BE5F650B6984472A650BA5F7A9B768EE2F328B1F6DACAAFB1A1DD1ABB1A9A3644F0C4C4798C6710C50944E7930924C677DBF9CC3A8C4EECCEE975B6C9E8398F0CFD8D997B1DE66FC34887055B4EB2751EBF301E3C978B76F71C68885B1AF0F6272DFD17F54CC2D304CEE271F440533AD0D217CFD94FC6B3641CA191B7922FFFFE6C3F4ED3FE20B64819039E4CAE8544FB6C08C491694F819FEE662EDA2865A78E9D3A76EAD8A963A78E9D3AFEA13ABEDE7F07AA4D0884');
INSERT INTO "dq_logs" VALUES(4,X'789CED547F6FD33010FD2AA74A48C94833A7E9C6281B52D7655AA124529B091043996BBBAB9534C96C87B59AF6DDB193B275502484E0BF4AF971BE77BE3BBF7BC97DAB2C324E56AD1EDC3F38D0CA8A1B6DB63AA873D846BEBE001DF610D2D7CBFA0983392329CF6FA01094090958423183DFC6BB5739115C7182B31EC879510297302BAA9C02CF1B87DE6EDEB2079EB17D10C59D04CBF75DFF850D53C1702A41CD19882A634E6D49BC60A6B20714AF8061917126C0F2EC37C09625238A51C040F96CC604CB098363409B8D706ADA983275C758AEB360DD4EE70FEB3F16383139074596E9A521C48494A298666CD1A4D0C9B617BACA27C12818C42010F427F00D3940BCDAF2E07C1C7D006B8D4BF79AD36B83081D630DFA93D8D23E4357ED8D834FB10D836834EAC7019C0EC3FEF8B36D00E2391B9B096AD25E3733AB7DB28E53F0F122180760593AE6183C1BA23118FB2D746CFB2A7FCF4AA5DBD6C731E35A9F2E31A7DB6F7225940BB5A258E184DE25722595C6E92DD9D777A2B04C1351E50955274621C847FE13C0E949F7E0884EC981FFFAA0FB6ADFD0DBF6DD128BDB8A29A872C5B3476179475A491D4369174A2C25A32E9C660549197500CF941E3F729127DD9616B1DE2F38935AC85F5A6B2607D165185B7BF5A1179ACB66AD090D0C03216C987A14C30984510CE1E56804B1F12D1B9F5907E199DD38BDC636193DE7A9427B6D12AFC13ADB30D460FE964EB68EE2978ADDE74A51EE9E03157253032E7F92D17F11CE28388FE15D340C1FCBA40ED4E5E7CFAB9F0D27F130D406A9D59EFE7D6F3FBAA97F175B54AC033626574345FDAC1044A1A167AEBFDAF55C9451CA4E1D3B75ECD4B153C74E1D3B75FC43757C7DF80E1F3D0B69');
INSERT INTO "dq_logs" VALUES(5,X'789C3D8E410A83301444AF32645B1B7E145C04BAEABE17A85DD8E46B436D6213A514F1EE4D5D08C3308BC7F0163186C199AFD058D60262087D9EA2A4B23E529503AA3551CE616B9C1F6C9ECEF708D1724C681342879D57D8B09D2FE03C9C3D91928D7F719BE6C85623860F4C98FDA4A11A4FFF0B85B14D89ADC4254CB80FC13CD91668BB892348125195A4C88AEF99A3E39435AF42DCD61F4A9F3706');
INSERT INTO "dq_logs" VALUES(6,X'789C3D8E410A83301444AF32645B1BBE29B80874D57D2F50BB48CDD7066D6213A514F1EE4D5D08C3308BC7F0163186C1355FA1B1AC05C410BA3C8522551DE99403AA3451CE616B5C9EDCF4CE7708D1724C3009A1C5CE2B6CD8CE17701ECE9E49C9DABFD8A439B2D588E18326CC7ED2286B4FFF8B12A34989ADC4354C780CA1E9D91630EDC4112489A82C9314D9F13D73749CB2E74D88FBFA0380563737');
INSERT INTO "dq_logs" VALUES(7,X'789C4D8E410E82301444AF32E956201F8868485CB9F702E2A2B61F6CC0165B883184BB5B5D914C26B37899BC458C6E30EA236A2C6B0231B82E4E515051A554C680AA9A2866F76F9C1FAC7A633B38AFD907C800D762CBD3964F602C8C3E519935F6C932CC9E750DEFDE506EB6538DBCB1F4BBC831CA105867B8B809F7C1A99E7502D94EEC71C88E9CD23E64223ABE66F68643F4BC0A715BBF87DD377D');
CREATE TABLE dq_marks (
	monitor TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	period BIGINT NOT NULL, 
	metric TEXT NOT NULL, 
	note TEXT, 
	author TEXT, 
	at BIGINT NOT NULL, 
	PRIMARY KEY (monitor, kind, period, metric)
);
INSERT INTO "dq_marks" VALUES('orders','incident',1772323200,'83f7d8aa10fc7b620ae94058','made up','data-team',1772427600000000);
CREATE TABLE dq_points (
	series TEXT NOT NULL, 
	period BIGINT NOT NULL, 
	point TEXT NOT NULL, 
	PRIMARY KEY (series, period)
)
 WITHOUT ROWID

;
INSERT INTO "dq_points" VALUES('6ae64d8de51b5a780685eb10e8e55b655efb8b08',1772409600,'1');
INSERT INTO "dq_points" VALUES('6ae64d8de51b5a780685eb10e8e55b655efb8b08',1772496000,'1');
INSERT INTO "dq_points" VALUES('6ae64d8de51b5a784c50a27c4b52dbfb0d5fe321',1772323200,'3');
INSERT INTO "dq_points" VALUES('6ae64d8de51b5a784c50a27c4b52dbfb0d5fe321',1772409600,'3');
INSERT INTO "dq_points" VALUES('6ae64d8de51b5a784c50a27c4b52dbfb0d5fe321',1772496000,'3');
INSERT INTO "dq_points" VALUES('6ae64d8de51b5a787f8d0476c86940a5449b08ce',1772323200,'0');
INSERT INTO "dq_points" VALUES('6ae64d8de51b5a787f8d0476c86940a5449b08ce',1772409600,'0');
INSERT INTO "dq_points" VALUES('6ae64d8de51b5a787f8d0476c86940a5449b08ce',1772496000,'0');
INSERT INTO "dq_points" VALUES('6ae64d8de51b5a7883f7d8aa10fc7b620ae94058',1772323200,'1');
INSERT INTO "dq_points" VALUES('6ae64d8de51b5a7883f7d8aa10fc7b620ae94058',1772409600,'1');
INSERT INTO "dq_points" VALUES('6ae64d8de51b5a78ae1261888732973bf88f4b59',1772323200,'1');
INSERT INTO "dq_points" VALUES('6ae64d8de51b5a78ae1261888732973bf88f4b59',1772409600,'1');
INSERT INTO "dq_points" VALUES('6ae64d8de51b5a78ae1261888732973bf88f4b59',1772496000,'1');
INSERT INTO "dq_points" VALUES('87c7c867dc8ffc0f4c50a27c4b52dbfb0d5fe321',1772323200,'1');
INSERT INTO "dq_points" VALUES('87c7c867dc8ffc0f4c50a27c4b52dbfb0d5fe321',1772409600,'1');
INSERT INTO "dq_points" VALUES('87c7c867dc8ffc0f4c50a27c4b52dbfb0d5fe321',1772496000,'1');
CREATE TABLE dq_problem_rows (
	run_id TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	label TEXT NOT NULL, 
	path TEXT NOT NULL, 
	rows BIGINT, 
	expires BIGINT NOT NULL, 
	PRIMARY KEY (run_id, position)
);
INSERT INTO "dq_problem_rows" VALUES('36f4b052c650',3,'id is between 1 and 2','problem_rows/orders_dirtydata_dw_system_dqc/dqc_task_run_dt=20260301/dqc_task_id=36f4b052c650/rule-3.parquet',1,1773637200000000);
INSERT INTO "dq_problem_rows" VALUES('f05244a97bb9',3,'id is between 1 and 2','problem_rows/orders_dirtydata_dw_system_dqc/dqc_task_run_dt=20260302/dqc_task_id=f05244a97bb9/rule-3.parquet',1,1773723600000000);
INSERT INTO "dq_problem_rows" VALUES('471d1be60c7a',3,'id is between 1 and 2','problem_rows/orders_dirtydata_dw_system_dqc/dqc_task_run_dt=20260302/dqc_task_id=471d1be60c7a/rule-3.parquet',1,1773727200000000);
INSERT INTO "dq_problem_rows" VALUES('458dbc539547',3,'id is between 1 and 2','problem_rows/orders_dirtydata_dw_system_dqc/dqc_task_run_dt=20260303/dqc_task_id=458dbc539547/rule-3.parquet',1,1773813600000000);
CREATE TABLE dq_results (
	series TEXT NOT NULL, 
	period BIGINT NOT NULL, 
	run BIGINT NOT NULL, 
	position INTEGER NOT NULL, 
	rule TEXT NOT NULL, 
	status TEXT NOT NULL, 
	value TEXT, 
	low TEXT, 
	expected TEXT, 
	high TEXT, 
	detail TEXT NOT NULL, 
	PRIMARY KEY (series, period, run, position)
)
 WITHOUT ROWID

;
INSERT INTO "dq_results" VALUES('6ae64d8de51b5a780685eb10e8e55b655efb8b08',1772409600,3,1,'7856ce77b815a5fa','learning','1',NULL,NULL,NULL,'{"message":"1 of 3 rows (33.3%) breaks the rule, with no history for 1 day earlier yet","rows":3,"skipped":0,"seconds":0.000452,"baselines":[["1d","learning",null,null,null]]}');
INSERT INTO "dq_results" VALUES('6ae64d8de51b5a780685eb10e8e55b655efb8b08',1772496000,4,1,'7856ce77b815a5fa','critical','1',NULL,'1.0','1.0','{"message":"1 of 3 rows (33.3%) breaks the rule, the same as 1 day earlier (1); expected a difference < 0","rows":3,"skipped":0,"seconds":0.000362,"baselines":[["1d","critical",1,0.0,1772409600]]}');
INSERT INTO "dq_results" VALUES('6ae64d8de51b5a784c50a27c4b52dbfb0d5fe321',1772323200,1,0,'b58ccf0dd0f0482b','learning','3',NULL,NULL,NULL,'{"message":"3, with no history for 1 day earlier yet","rows":3,"skipped":0,"seconds":0.000708,"baselines":[["1d","learning",null,null,null]]}');
INSERT INTO "dq_results" VALUES('6ae64d8de51b5a784c50a27c4b52dbfb0d5fe321',1772409600,2,0,'b58ccf0dd0f0482b','passed','3','1.5','3.0','4.5','{"message":"3, the same as 1 day earlier (3); expected a change within 50%","rows":3,"skipped":0,"seconds":0.000511,"baselines":[["1d","passed",3,0.0,1772323200]]}');
INSERT INTO "dq_results" VALUES('6ae64d8de51b5a784c50a27c4b52dbfb0d5fe321',1772409600,3,0,'b58ccf0dd0f0482b','passed','3','1.5','3.0','4.5','{"message":"3, the same as 1 day earlier (3); expected a change within 50%","rows":3,"skipped":0,"seconds":0.000452,"baselines":[["1d","passed",3,0.0,1772323200]]}');
INSERT INTO "dq_results" VALUES('6ae64d8de51b5a784c50a27c4b52dbfb0d5fe321',1772496000,4,0,'b58ccf0dd0f0482b','passed','3','1.5','3.0','4.5','{"message":"3, the same as 1 day earlier (3); expected a change within 50%","rows":3,"skipped":0,"seconds":0.000362,"baselines":[["1d","passed",3,0.0,1772409600]]}');
INSERT INTO "dq_results" VALUES('6ae64d8de51b5a787f8d0476c86940a5449b08ce',1772323200,1,2,'5248cc021565e168','passed','0','0.0',NULL,'0.0','{"message":"0 of 3 rows break the rule, expected = 0","rows":3,"skipped":0,"seconds":0.000708}');
INSERT INTO "dq_results" VALUES('6ae64d8de51b5a787f8d0476c86940a5449b08ce',1772409600,2,2,'5248cc021565e168','passed','0','0.0',NULL,'0.0','{"message":"0 of 3 rows break the rule, expected = 0","rows":3,"skipped":0,"seconds":0.000511}');
INSERT INTO "dq_results" VALUES('6ae64d8de51b5a787f8d0476c86940a5449b08ce',1772409600,3,2,'5248cc021565e168','passed','0','0.0',NULL,'0.0','{"message":"0 of 3 rows break the rule, expected = 0","rows":3,"skipped":0,"seconds":0.000452}');
INSERT INTO "dq_results" VALUES('6ae64d8de51b5a787f8d0476c86940a5449b08ce',1772496000,4,2,'5248cc021565e168','passed','0','0.0',NULL,'0.0','{"message":"0 of 3 rows break the rule, expected = 0","rows":3,"skipped":0,"seconds":0.000362}');
INSERT INTO "dq_results" VALUES('6ae64d8de51b5a7883f7d8aa10fc7b620ae94058',1772323200,1,1,'a8cb0f0204a42545','learning','1',NULL,NULL,NULL,'{"message":"1 of 3 rows (33.3%) breaks the rule, with no history for 1 day earlier yet","rows":3,"skipped":0,"seconds":0.000708,"baselines":[["1d","learning",null,null,null]]}');
INSERT INTO "dq_results" VALUES('6ae64d8de51b5a7883f7d8aa10fc7b620ae94058',1772409600,2,1,'a8cb0f0204a42545','critical','1',NULL,'1.0','1.0','{"message":"1 of 3 rows (33.3%) breaks the rule, the same as 1 day earlier (1); expected a difference < 0","rows":3,"skipped":0,"seconds":0.000511,"baselines":[["1d","critical",1,0.0,1772323200]]}');
INSERT INTO "dq_results" VALUES('6ae64d8de51b5a78ae1261888732973bf88f4b59',1772323200,1,3,'66f9a9aef1f1ae8b','critical','1','0.0',NULL,'0.0','{"message":"1 of 3 rows (33.3%) breaks the rule, expected = 0","rows":3,"skipped":0,"seconds":0.000708}');
INSERT INTO "dq_results" VALUES('6ae64d8de51b5a78ae1261888732973bf88f4b59',1772409600,2,3,'66f9a9aef1f1ae8b','critical','1','0.0',NULL,'0.0','{"message":"1 of 3 rows (33.3%) breaks the rule, expected = 0","rows":3,"skipped":0,"seconds":0.000511}');
INSERT INTO "dq_results" VALUES('6ae64d8de51b5a78ae1261888732973bf88f4b59',1772409600,3,3,'66f9a9aef1f1ae8b','critical','1','0.0',NULL,'0.0','{"message":"1 of 3 rows (33.3%) breaks the rule, expected = 0","rows":3,"skipped":0,"seconds":0.000452}');
INSERT INTO "dq_results" VALUES('6ae64d8de51b5a78ae1261888732973bf88f4b59',1772496000,4,3,'66f9a9aef1f1ae8b','critical','1','0.0',NULL,'0.0','{"message":"1 of 3 rows (33.3%) breaks the rule, expected = 0","rows":3,"skipped":0,"seconds":0.000362}');
INSERT INTO "dq_results" VALUES('87c7c867dc8ffc0f4c50a27c4b52dbfb0d5fe321',1772323200,5,0,'f4af5f9bed9dabeb','measured','1',NULL,NULL,NULL,'{"message":"1","rows":1,"skipped":0,"seconds":0.000168}');
INSERT INTO "dq_results" VALUES('87c7c867dc8ffc0f4c50a27c4b52dbfb0d5fe321',1772409600,6,0,'f4af5f9bed9dabeb','measured','1',NULL,NULL,NULL,'{"message":"1","rows":1,"skipped":0,"seconds":0.000168}');
INSERT INTO "dq_results" VALUES('87c7c867dc8ffc0f4c50a27c4b52dbfb0d5fe321',1772496000,7,0,'f4af5f9bed9dabeb','measured','1',NULL,NULL,NULL,'{"message":"1","rows":1,"skipped":0,"seconds":0.000168}');
CREATE TABLE dq_rules (
	id TEXT NOT NULL, 
	label TEXT NOT NULL, 
	definition TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "dq_rules" VALUES('b58ccf0dd0f0482b','row count','{"kind": "row_count", "expect": {"kind": "fluctuation", "baselines": "1d", "critical": "50%"}}');
INSERT INTO "dq_rules" VALUES('a8cb0f0204a42545','shop is found in shop of shops','{"kind": "references", "col": "shop", "other_table": {"connection": "prod.sqlite", "name": "shops"}, "other_col": "shop", "expect": {"kind": "difference", "baselines": "1d", "normal": "< 0"}}');
INSERT INTO "dq_rules" VALUES('5248cc021565e168','id is not null','{"kind": "not_null", "col": "id"}');
INSERT INTO "dq_rules" VALUES('66f9a9aef1f1ae8b','id is between 1 and 2','{"kind": "between", "col": "id", "low": 1, "high": 2, "severity": "weak", "retain": true}');
INSERT INTO "dq_rules" VALUES('7856ce77b815a5fa','shop is found in shop of shops','{"kind": "references", "col": "shop", "other_table": {"connection": "prod.sqlite", "name": "shops", "timeout": "1m"}, "other_col": "shop", "expect": {"kind": "difference", "baselines": "1d", "normal": "< 0"}}');
INSERT INTO "dq_rules" VALUES('f4af5f9bed9dabeb','row count','{"kind": "row_count"}');
CREATE TABLE dq_runs (
	id INTEGER NOT NULL, 
	run_id TEXT NOT NULL, 
	monitor TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	period BIGINT NOT NULL, 
	timezone TEXT NOT NULL, 
	table_name TEXT NOT NULL, 
	partition TEXT, 
	owner TEXT, 
	task TEXT, 
	started BIGINT NOT NULL, 
	seconds DOUBLE NOT NULL, 
	status TEXT NOT NULL, 
	blocked BOOLEAN NOT NULL, 
	rules INTEGER NOT NULL, 
	failed INTEGER NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (run_id)
);
INSERT INTO "dq_runs" VALUES(1,'36f4b052c650','orders','run',1772341200000000,1772323200,'UTC','orders',NULL,NULL,NULL,1772341200000000,6.05313510000087262596e-02,'critical',0,4,1);
INSERT INTO "dq_runs" VALUES(2,'f05244a97bb9','orders','run',1772427600000000,1772409600,'UTC','orders',NULL,NULL,NULL,1772427600000000,1.59710809998614422511e-02,'critical',1,4,2);
INSERT INTO "dq_runs" VALUES(3,'471d1be60c7a','orders','run',1772431200000000,1772409600,'UTC','orders',NULL,NULL,NULL,1772431200000000,1.9299175000014656689e-02,'critical',0,4,1);
INSERT INTO "dq_runs" VALUES(4,'458dbc539547','orders','run',1772517600000000,1772496000,'UTC','orders',NULL,NULL,NULL,1772517600000000,1.00949860000127955572e-02,'critical',1,4,2);
INSERT INTO "dq_runs" VALUES(5,'ae16e2365157','by-hand','backfill',1772323200000000,1772323200,'UTC','orders','id=01',NULL,NULL,1772517600000000,3.04944999925282900221e-04,'measured',0,1,0);
INSERT INTO "dq_runs" VALUES(6,'5682e18eeaff','by-hand','backfill',1772409600000000,1772409600,'UTC','orders','id=02',NULL,NULL,1772517600000000,1.12207000029229675419e-04,'measured',0,1,0);
INSERT INTO "dq_runs" VALUES(7,'b2c85fca6c9a','by-hand','backfill',1772496000000000,1772496000,'UTC','orders','id=03',NULL,NULL,1772517600000000,7.76659999246476218104e-05,'measured',0,1,0);
CREATE TABLE dq_task_events (
	id INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	state TEXT NOT NULL, 
	pipeline TEXT NOT NULL, 
	task TEXT NOT NULL, 
	cycle BIGINT NOT NULL, 
	baseline TEXT NOT NULL, 
	message TEXT NOT NULL, 
	raised BIGINT NOT NULL, 
	recovered BIGINT, 
	paused_until BIGINT, 
	handler TEXT, 
	note TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "dq_task_events" VALUES(1,'error','new','nightly','load',1772496000000000,'loaded','Task load failed',1772517600000000,NULL,NULL,NULL,NULL);
CREATE TABLE dq_task_runs (
	id INTEGER NOT NULL, 
	pipeline TEXT NOT NULL, 
	cycle BIGINT NOT NULL, 
	task TEXT NOT NULL, 
	attempt TEXT, 
	started BIGINT NOT NULL, 
	finished BIGINT, 
	status TEXT NOT NULL, 
	message TEXT, 
	process TEXT, 
	heartbeat BIGINT, 
	PRIMARY KEY (id)
);
INSERT INTO "dq_task_runs" VALUES(1,'nightly',1772323200000000,'load',NULL,1772326800000000,1772330400000000,'succeeded',NULL,NULL,NULL);
INSERT INTO "dq_task_runs" VALUES(2,'nightly',1772409600000000,'load',NULL,1772413200000000,1772416800000000,'succeeded',NULL,NULL,NULL);
INSERT INTO "dq_task_runs" VALUES(3,'nightly',1772496000000000,'load',NULL,1772499600000000,1772503200000000,'failed',NULL,NULL,NULL);
CREATE INDEX dq_changes_by_name ON dq_changes (collection, name, id);
CREATE INDEX dq_runs_by_monitor ON dq_runs (monitor, period, id);
CREATE INDEX dq_results_by_run ON dq_results (run);
CREATE INDEX ix_dq_problem_rows_expires ON dq_problem_rows (expires);
CREATE INDEX dq_alerts_by_topic ON dq_alerts (topic, audience);
CREATE INDEX dq_alerts_by_run ON dq_alerts (run_id);
CREATE INDEX dq_alerts_by_state ON dq_alerts (state, due);
CREATE INDEX dq_alerts_by_address ON dq_alerts (address, touched);
CREATE INDEX dq_task_runs_by_attempt ON dq_task_runs (attempt);
CREATE INDEX dq_task_runs_by_cycle ON dq_task_runs (pipeline, cycle, task);
CREATE INDEX dq_task_runs_by_finish ON dq_task_runs (finished);
CREATE INDEX dq_task_events_by_cycle ON dq_task_events (pipeline, cycle);
COMMIT;
