BEGIN TRANSACTION;
CREATE TABLE access_log (
	id INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	name TEXT NOT NULL, 
	action TEXT NOT NULL, 
	case_id TEXT, 
	CONSTRAINT pk_access_log PRIMARY KEY (id)
);
CREATE TABLE cases (
	case_id TEXT NOT NULL, 
	rubric TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	mode TEXT NOT NULL, 
	model TEXT NOT NULL, 
	stream TEXT, 
	variant TEXT, 
	status TEXT NOT NULL, 
	outcome TEXT, 
	reason TEXT, 
	decision TEXT, 
	original_decision TEXT, 
	score DOUBLE, 
	coverage DOUBLE NOT NULL, 
	gap_count INTEGER NOT NULL, 
	questions_asked INTEGER NOT NULL, 
	stalled BOOLEAN NOT NULL, 
	taken_over BOOLEAN NOT NULL, 
	needs_confirmation BOOLEAN NOT NULL, 
	held BOOLEAN NOT NULL, 
	rehearsal BOOLEAN NOT NULL, 
	approval JSON, 
	opened_at DATETIME NOT NULL, 
	updated_at DATETIME NOT NULL, 
	deadline DATETIME NOT NULL, 
	closed_at DATETIME, 
	inbox_since DATETIME, 
	sequence INTEGER NOT NULL, 
	events INTEGER NOT NULL, 
	events_digest TEXT NOT NULL, 
	amendments INTEGER NOT NULL, 
	unreviewed TEXT, 
	unreviewed_since DATETIME, 
	CONSTRAINT pk_cases PRIMARY KEY (case_id)
);
INSERT INTO "cases" VALUES('case-b32919fe57794d27b5ed6ac6','test','e0c778859ab24026e60dfcfad1298196d6d94cef1780587584833360c7c38d39','interview','local',NULL,'senior','closed','incomplete','nothing_left_to_ask',NULL,NULL,1.0,0.75,1,5,0,0,0,0,0,NULL,'2026-12-25 09:09:14.389254','2026-12-25 09:09:18.690622','2027-01-09 09:09:14.389254','2026-12-25 09:09:18.690622',NULL,22,30,'7fc180255e4323eaeb400050157905b1135dd369bd524f9e75b664ca8cbb6ea3',8,NULL,NULL);
INSERT INTO "cases" VALUES('case-9ac39c5f4dc201f1d2ab1608','test','a159bdb2bc4c525135f4e25f5eb0e64dce018b2b2d71a537a6bd23e8855c9ccc','interview','local',NULL,NULL,'closed','incomplete','deadline',NULL,NULL,1.0,0.5,1,1,0,0,0,0,0,NULL,'2026-12-25 09:09:20.715367','2026-12-25 09:09:40.748533','2026-12-25 09:09:40.715367','2026-12-25 09:09:40.748533',NULL,16,22,'4582fa942fd5e4a409fbbfcee3f7bfe935b41af5d06d6650c33b92d997c5779b',6,NULL,NULL);
INSERT INTO "cases" VALUES('case-051e5bdb6ad39a3141f04ae3','test','9f618b5cc0790699436ee901cca0c5af302bfa2253c3600baf88e98f96957aae','screen','local',NULL,NULL,'closed','incomplete','gaps_in_evidence','hold','reject',0.0,0.5,1,0,0,0,0,0,0,NULL,'2026-12-25 09:09:43.193186','2026-12-25 09:09:43.405205','2027-01-08 09:09:43.193186','2026-12-25 09:09:43.405205',NULL,8,5,'0849a2d7c1f43aff04ed1a24e8ffff1eb29f1374d56e84e844da6f8841501524',7,NULL,NULL);
INSERT INTO "cases" VALUES('case-7ce44f55a68f96555a08c36e','test','d2ca0c071ae112462b3888e6d47ac7358f55af59c9ab5e10fcebcd5a35adfc58','interview','local',NULL,NULL,'closed','incomplete','question_budget',NULL,NULL,NULL,0.0,3,40,0,0,0,0,0,NULL,'2026-12-25 09:09:46.974305','2026-12-25 09:10:36.046416','2027-01-08 09:09:46.974305','2026-12-25 09:10:36.046416',NULL,124,162,'fe5dc3865d6d5147fe1066ba3e4e78c8c02275563d87068a236acc0918391d0b',44,NULL,NULL);
INSERT INTO "cases" VALUES('case-6f22d127ba9460a68a3cd97f','audit','f85e5ac873f9285a314787b8fd7f9508f2f72b119091e61a4c0b1dbf7142ee87','interview','local',NULL,NULL,'closed','complete','criteria_settled',NULL,NULL,1.0,0.333333333,0,2,0,0,0,0,0,NULL,'2026-12-25 09:10:42.338024','2026-12-25 09:10:43.614653','2027-01-08 09:10:42.338024','2026-12-25 09:10:43.614653',NULL,12,16,'45eca9f7298d4955fc9ee3e8344d1841ab95947567fa02654a35bb7e836e4c7a',5,NULL,NULL);
INSERT INTO "cases" VALUES('case-b9b25eb9deea78bc6fa81e47','test','328ac5a42b7831cb37255130e47b71f68f6d706b6ff29c4363e3ac19089c4284','interview','local',NULL,NULL,'closed','escalated','rubric_action',NULL,NULL,1.0,0.5,1,1,0,0,0,0,0,NULL,'2026-12-25 09:10:45.140677','2026-12-25 09:10:46.766893','2027-01-08 09:10:45.140677','2026-12-25 09:10:46.766893',NULL,12,13,'65ec17d0052760cd18048bece5aaaf3288286e8dacd3eb65606daf1042e03d1d',7,NULL,NULL);
INSERT INTO "cases" VALUES('case-4f72949546cfd91d536e22e3','replies','fa16691112612bccc8aeaf4364ea8a902b20c23b05ef6d85a97d711d6eac4a1c','judge','local','support-bot',NULL,'closed','incomplete','gaps_in_evidence',NULL,NULL,0.625,1.0,1,0,0,0,0,1,0,NULL,'2026-12-25 09:10:48.670638','2026-12-25 09:10:48.877917','2027-01-08 09:10:48.670638','2026-12-25 09:10:48.877917',NULL,9,5,'5ecaefe3a1300829b9807f93966de57f8308c8cbbbd5f00c547f563fc8989858',8,NULL,NULL);
CREATE TABLE catalog_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT catalog_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "catalog_version" VALUES('0001');
CREATE TABLE citations (
	suggestion TEXT NOT NULL, 
	case_id TEXT NOT NULL, 
	CONSTRAINT pk_citations PRIMARY KEY (suggestion, case_id), 
	CONSTRAINT fk_citations_suggestion FOREIGN KEY(suggestion) REFERENCES suggestions (id) ON DELETE CASCADE
);
CREATE TABLE comparisons (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	baseline INTEGER, 
	candidate INTEGER NOT NULL, 
	harmful BOOLEAN NOT NULL, 
	document JSON NOT NULL, 
	at DATETIME NOT NULL, 
	CONSTRAINT pk_comparisons PRIMARY KEY (id)
);
CREATE TABLE failed_sends (
	case_id TEXT NOT NULL, 
	notice TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	sequence INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	problem TEXT, 
	CONSTRAINT pk_failed_sends PRIMARY KEY (case_id, notice, channel)
);
CREATE TABLE forgotten (
	case_id TEXT NOT NULL, 
	CONSTRAINT pk_forgotten PRIMARY KEY (case_id)
);
CREATE TABLE links (
	id TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	case_id TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	expires_at DATETIME NOT NULL, 
	revoked_at DATETIME, 
	CONSTRAINT pk_links PRIMARY KEY (id), 
	CONSTRAINT uq_links_hash UNIQUE (hash)
);
CREATE TABLE promotions (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	action TEXT NOT NULL, 
	version INTEGER NOT NULL, 
	previous INTEGER, 
	comparison INTEGER, 
	"by" TEXT NOT NULL, 
	reason TEXT, 
	at DATETIME NOT NULL, 
	CONSTRAINT pk_promotions PRIMARY KEY (id), 
	CONSTRAINT fk_promotions_comparison FOREIGN KEY(comparison) REFERENCES comparisons (id)
);
INSERT INTO "promotions" VALUES(1,'audit','promote',1,NULL,NULL,'Robin',NULL,'2026-12-25 09:10:42.247991');
CREATE TABLE scores (
	case_id TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	criterion TEXT NOT NULL, 
	state TEXT NOT NULL, 
	level DOUBLE, 
	share DOUBLE, 
	weight DOUBLE NOT NULL, 
	scored BOOLEAN NOT NULL, 
	fair INTEGER NOT NULL, 
	unfair INTEGER NOT NULL, 
	reasons JSON NOT NULL, 
	CONSTRAINT pk_scores PRIMARY KEY (case_id, position)
);
INSERT INTO "scores" VALUES('case-b32919fe57794d27b5ed6ac6',0,'job','sufficient',NULL,1.0,1.0,1,0,0,'{}');
INSERT INTO "scores" VALUES('case-b32919fe57794d27b5ed6ac6',1,'impact','sufficient',5.0,1.0,1.0,1,0,0,'{}');
INSERT INTO "scores" VALUES('case-b32919fe57794d27b5ed6ac6',2,'phone','sufficient',NULL,1.0,1.0,1,0,0,'{}');
INSERT INTO "scores" VALUES('case-b32919fe57794d27b5ed6ac6',3,'goal','declined',NULL,NULL,1.0,1,0,0,'{}');
INSERT INTO "scores" VALUES('case-9ac39c5f4dc201f1d2ab1608',0,'owner','not_observed',NULL,NULL,1.0,1,0,0,'{}');
INSERT INTO "scores" VALUES('case-9ac39c5f4dc201f1d2ab1608',1,'cause','sufficient',NULL,1.0,1.0,1,0,0,'{}');
INSERT INTO "scores" VALUES('case-051e5bdb6ad39a3141f04ae3',0,'code','negative',NULL,0.0,1.0,1,0,0,'{}');
INSERT INTO "scores" VALUES('case-051e5bdb6ad39a3141f04ae3',1,'design','not_observed',NULL,NULL,1.0,1,0,0,'{}');
INSERT INTO "scores" VALUES('case-7ce44f55a68f96555a08c36e',0,'order','not_observed',NULL,NULL,1.0,1,0,0,'{}');
INSERT INTO "scores" VALUES('case-7ce44f55a68f96555a08c36e',1,'item','not_observed',NULL,NULL,1.0,1,0,0,'{}');
INSERT INTO "scores" VALUES('case-7ce44f55a68f96555a08c36e',2,'reason','not_observed',NULL,NULL,1.0,1,0,0,'{}');
INSERT INTO "scores" VALUES('case-6f22d127ba9460a68a3cd97f',0,'config','sufficient',NULL,1.0,1.0,1,0,0,'{}');
INSERT INTO "scores" VALUES('case-6f22d127ba9460a68a3cd97f',1,'phone','declined',NULL,NULL,1.0,1,0,0,'{}');
INSERT INTO "scores" VALUES('case-6f22d127ba9460a68a3cd97f',2,'ticket','unavailable',NULL,NULL,1.0,1,0,0,'{}');
INSERT INTO "scores" VALUES('case-b9b25eb9deea78bc6fa81e47',0,'outage','sufficient',NULL,1.0,1.0,1,0,0,'{}');
INSERT INTO "scores" VALUES('case-b9b25eb9deea78bc6fa81e47',1,'order','not_observed',NULL,NULL,1.0,1,0,0,'{}');
INSERT INTO "scores" VALUES('case-4f72949546cfd91d536e22e3',0,'tone','weak',2.0,0.25,1.0,1,0,1,'{"too_harsh": 1}');
INSERT INTO "scores" VALUES('case-4f72949546cfd91d536e22e3',1,'facts','sufficient',NULL,1.0,1.0,1,1,0,'{}');
CREATE TABLE sessions (
	hash TEXT NOT NULL, 
	name TEXT NOT NULL, 
	roles JSON NOT NULL, 
	token TEXT, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT pk_sessions PRIMARY KEY (hash), 
	CONSTRAINT fk_sessions_token FOREIGN KEY(token) REFERENCES tokens (id)
);
CREATE TABLE streams (
	stream TEXT NOT NULL, 
	rubric TEXT NOT NULL, 
	model TEXT, 
	"by" TEXT, 
	at DATETIME NOT NULL, 
	CONSTRAINT pk_streams PRIMARY KEY (stream)
);
INSERT INTO "streams" VALUES('support-bot','replies@1',NULL,'Robin','2026-12-25 09:10:48.598514');
CREATE TABLE suggestions (
	id TEXT NOT NULL, 
	rubric TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	stream TEXT, 
	criterion TEXT, 
	kind TEXT NOT NULL, 
	wording TEXT NOT NULL, 
	change JSON NOT NULL, 
	cases JSON NOT NULL, 
	status TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	"by" TEXT, 
	decided_at DATETIME, 
	version INTEGER, 
	CONSTRAINT pk_suggestions PRIMARY KEY (id)
);
CREATE TABLE tallies (
	case_id TEXT NOT NULL, 
	metric TEXT NOT NULL, 
	day INTEGER NOT NULL, 
	label TEXT NOT NULL, 
	amount BIGINT NOT NULL, 
	CONSTRAINT pk_tallies PRIMARY KEY (case_id, metric, day, label)
)
 WITHOUT ROWID

;
INSERT INTO "tallies" VALUES('case-051e5bdb6ad39a3141f04ae3','calls',739975,'local',2);
INSERT INTO "tallies" VALUES('case-051e5bdb6ad39a3141f04ae3','closed',739975,'',1);
INSERT INTO "tallies" VALUES('case-051e5bdb6ad39a3141f04ae3','decision',739975,'hold',1);
INSERT INTO "tallies" VALUES('case-051e5bdb6ad39a3141f04ae3','decision',739975,'reject',0);
INSERT INTO "tallies" VALUES('case-051e5bdb6ad39a3141f04ae3','input_tokens',739975,'local',200);
INSERT INTO "tallies" VALUES('case-051e5bdb6ad39a3141f04ae3','opened',739975,'9f618b5cc0790699436ee901cca0c5af302bfa2253c3600baf88e98f96957aae',1);
INSERT INTO "tallies" VALUES('case-051e5bdb6ad39a3141f04ae3','outcome',739975,'incomplete',1);
INSERT INTO "tallies" VALUES('case-051e5bdb6ad39a3141f04ae3','output_tokens',739975,'local',40);
INSERT INTO "tallies" VALUES('case-051e5bdb6ad39a3141f04ae3','receipt',739975,'rule/valid',1);
INSERT INTO "tallies" VALUES('case-051e5bdb6ad39a3141f04ae3','rejection',739975,'awaiting',0);
INSERT INTO "tallies" VALUES('case-051e5bdb6ad39a3141f04ae3','rejection',739975,'confirmed',0);
INSERT INTO "tallies" VALUES('case-051e5bdb6ad39a3141f04ae3','rejection',739975,'overridden',1);
INSERT INTO "tallies" VALUES('case-051e5bdb6ad39a3141f04ae3','status',739975,'closed',1);
INSERT INTO "tallies" VALUES('case-051e5bdb6ad39a3141f04ae3','status',739975,'working',0);
INSERT INTO "tallies" VALUES('case-4f72949546cfd91d536e22e3','calls',739975,'local',2);
INSERT INTO "tallies" VALUES('case-4f72949546cfd91d536e22e3','closed',739975,'',1);
INSERT INTO "tallies" VALUES('case-4f72949546cfd91d536e22e3','input_tokens',739975,'local',200);
INSERT INTO "tallies" VALUES('case-4f72949546cfd91d536e22e3','opened',739975,'fa16691112612bccc8aeaf4364ea8a902b20c23b05ef6d85a97d711d6eac4a1c',1);
INSERT INTO "tallies" VALUES('case-4f72949546cfd91d536e22e3','outcome',739975,'incomplete',1);
INSERT INTO "tallies" VALUES('case-4f72949546cfd91d536e22e3','output_tokens',739975,'local',40);
INSERT INTO "tallies" VALUES('case-4f72949546cfd91d536e22e3','receipt',739975,'rule/valid',1);
INSERT INTO "tallies" VALUES('case-4f72949546cfd91d536e22e3','status',739975,'closed',1);
INSERT INTO "tallies" VALUES('case-4f72949546cfd91d536e22e3','status',739975,'working',0);
INSERT INTO "tallies" VALUES('case-6f22d127ba9460a68a3cd97f','closed',739975,'',1);
INSERT INTO "tallies" VALUES('case-6f22d127ba9460a68a3cd97f','opened',739975,'f85e5ac873f9285a314787b8fd7f9508f2f72b119091e61a4c0b1dbf7142ee87',1);
INSERT INTO "tallies" VALUES('case-6f22d127ba9460a68a3cd97f','outcome',739975,'complete',1);
INSERT INTO "tallies" VALUES('case-6f22d127ba9460a68a3cd97f','receipt',739975,'priority/valid',2);
INSERT INTO "tallies" VALUES('case-6f22d127ba9460a68a3cd97f','receipt',739975,'rule/valid',1);
INSERT INTO "tallies" VALUES('case-6f22d127ba9460a68a3cd97f','status',739975,'closed',1);
INSERT INTO "tallies" VALUES('case-6f22d127ba9460a68a3cd97f','status',739975,'waiting',0);
INSERT INTO "tallies" VALUES('case-6f22d127ba9460a68a3cd97f','status',739975,'working',0);
INSERT INTO "tallies" VALUES('case-7ce44f55a68f96555a08c36e','calls',739975,'local',40);
INSERT INTO "tallies" VALUES('case-7ce44f55a68f96555a08c36e','closed',739975,'',1);
INSERT INTO "tallies" VALUES('case-7ce44f55a68f96555a08c36e','input_tokens',739975,'local',4000);
INSERT INTO "tallies" VALUES('case-7ce44f55a68f96555a08c36e','opened',739975,'d2ca0c071ae112462b3888e6d47ac7358f55af59c9ab5e10fcebcd5a35adfc58',1);
INSERT INTO "tallies" VALUES('case-7ce44f55a68f96555a08c36e','outcome',739975,'incomplete',1);
INSERT INTO "tallies" VALUES('case-7ce44f55a68f96555a08c36e','output_tokens',739975,'local',800);
INSERT INTO "tallies" VALUES('case-7ce44f55a68f96555a08c36e','receipt',739975,'priority/valid',40);
INSERT INTO "tallies" VALUES('case-7ce44f55a68f96555a08c36e','receipt',739975,'rule/valid',1);
INSERT INTO "tallies" VALUES('case-7ce44f55a68f96555a08c36e','status',739975,'closed',1);
INSERT INTO "tallies" VALUES('case-7ce44f55a68f96555a08c36e','status',739975,'waiting',0);
INSERT INTO "tallies" VALUES('case-7ce44f55a68f96555a08c36e','status',739975,'working',0);
INSERT INTO "tallies" VALUES('case-9ac39c5f4dc201f1d2ab1608','approval',739975,'approved',1);
INSERT INTO "tallies" VALUES('case-9ac39c5f4dc201f1d2ab1608','approval',739975,'requested',1);
INSERT INTO "tallies" VALUES('case-9ac39c5f4dc201f1d2ab1608','approval_seconds',739975,'-36',1);
INSERT INTO "tallies" VALUES('case-9ac39c5f4dc201f1d2ab1608','calls',739975,'local',4);
INSERT INTO "tallies" VALUES('case-9ac39c5f4dc201f1d2ab1608','closed',739975,'',1);
INSERT INTO "tallies" VALUES('case-9ac39c5f4dc201f1d2ab1608','input_tokens',739975,'local',200);
INSERT INTO "tallies" VALUES('case-9ac39c5f4dc201f1d2ab1608','opened',739975,'a159bdb2bc4c525135f4e25f5eb0e64dce018b2b2d71a537a6bd23e8855c9ccc',1);
INSERT INTO "tallies" VALUES('case-9ac39c5f4dc201f1d2ab1608','outcome',739975,'incomplete',1);
INSERT INTO "tallies" VALUES('case-9ac39c5f4dc201f1d2ab1608','output_tokens',739975,'local',40);
INSERT INTO "tallies" VALUES('case-9ac39c5f4dc201f1d2ab1608','receipt',739975,'model/valid',2);
INSERT INTO "tallies" VALUES('case-9ac39c5f4dc201f1d2ab1608','receipt',739975,'priority/valid',1);
INSERT INTO "tallies" VALUES('case-9ac39c5f4dc201f1d2ab1608','receipt',739975,'rule/valid',1);
INSERT INTO "tallies" VALUES('case-9ac39c5f4dc201f1d2ab1608','stalled',739975,'',0);
INSERT INTO "tallies" VALUES('case-9ac39c5f4dc201f1d2ab1608','status',739975,'awaiting_approval',0);
INSERT INTO "tallies" VALUES('case-9ac39c5f4dc201f1d2ab1608','status',739975,'closed',1);
INSERT INTO "tallies" VALUES('case-9ac39c5f4dc201f1d2ab1608','status',739975,'waiting',0);
INSERT INTO "tallies" VALUES('case-9ac39c5f4dc201f1d2ab1608','status',739975,'working',0);
INSERT INTO "tallies" VALUES('case-b32919fe57794d27b5ed6ac6','calls',739975,'local',6);
INSERT INTO "tallies" VALUES('case-b32919fe57794d27b5ed6ac6','closed',739975,'',1);
INSERT INTO "tallies" VALUES('case-b32919fe57794d27b5ed6ac6','input_tokens',739975,'local',500);
INSERT INTO "tallies" VALUES('case-b32919fe57794d27b5ed6ac6','opened',739975,'e0c778859ab24026e60dfcfad1298196d6d94cef1780587584833360c7c38d39',1);
INSERT INTO "tallies" VALUES('case-b32919fe57794d27b5ed6ac6','outcome',739975,'incomplete',1);
INSERT INTO "tallies" VALUES('case-b32919fe57794d27b5ed6ac6','output_tokens',739975,'local',100);
INSERT INTO "tallies" VALUES('case-b32919fe57794d27b5ed6ac6','receipt',739975,'pinned/valid',1);
INSERT INTO "tallies" VALUES('case-b32919fe57794d27b5ed6ac6','receipt',739975,'priority/valid',4);
INSERT INTO "tallies" VALUES('case-b32919fe57794d27b5ed6ac6','receipt',739975,'rule/valid',1);
INSERT INTO "tallies" VALUES('case-b32919fe57794d27b5ed6ac6','status',739975,'closed',1);
INSERT INTO "tallies" VALUES('case-b32919fe57794d27b5ed6ac6','status',739975,'waiting',0);
INSERT INTO "tallies" VALUES('case-b32919fe57794d27b5ed6ac6','status',739975,'working',0);
INSERT INTO "tallies" VALUES('case-b9b25eb9deea78bc6fa81e47','approval',739975,'approved',1);
INSERT INTO "tallies" VALUES('case-b9b25eb9deea78bc6fa81e47','approval',739975,'requested',1);
INSERT INTO "tallies" VALUES('case-b9b25eb9deea78bc6fa81e47','approval_seconds',739975,'-39',1);
INSERT INTO "tallies" VALUES('case-b9b25eb9deea78bc6fa81e47','calls',739975,'local',2);
INSERT INTO "tallies" VALUES('case-b9b25eb9deea78bc6fa81e47','closed',739975,'',1);
INSERT INTO "tallies" VALUES('case-b9b25eb9deea78bc6fa81e47','input_tokens',739975,'local',200);
INSERT INTO "tallies" VALUES('case-b9b25eb9deea78bc6fa81e47','opened',739975,'328ac5a42b7831cb37255130e47b71f68f6d706b6ff29c4363e3ac19089c4284',1);
INSERT INTO "tallies" VALUES('case-b9b25eb9deea78bc6fa81e47','outcome',739975,'escalated',1);
INSERT INTO "tallies" VALUES('case-b9b25eb9deea78bc6fa81e47','output_tokens',739975,'local',40);
INSERT INTO "tallies" VALUES('case-b9b25eb9deea78bc6fa81e47','receipt',739975,'pinned/valid',1);
INSERT INTO "tallies" VALUES('case-b9b25eb9deea78bc6fa81e47','receipt',739975,'priority/valid',2);
INSERT INTO "tallies" VALUES('case-b9b25eb9deea78bc6fa81e47','status',739975,'awaiting_approval',0);
INSERT INTO "tallies" VALUES('case-b9b25eb9deea78bc6fa81e47','status',739975,'closed',1);
INSERT INTO "tallies" VALUES('case-b9b25eb9deea78bc6fa81e47','status',739975,'waiting',0);
INSERT INTO "tallies" VALUES('case-b9b25eb9deea78bc6fa81e47','status',739975,'working',0);
CREATE TABLE tokens (
	id TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	name TEXT NOT NULL, 
	roles JSON NOT NULL, 
	created_at DATETIME NOT NULL, 
	expires_at DATETIME, 
	revoked_at DATETIME, 
	CONSTRAINT pk_tokens PRIMARY KEY (id), 
	CONSTRAINT uq_tokens_hash UNIQUE (hash)
);
INSERT INTO "tokens" VALUES('token-0715f2e77bbd','852812192311fd7dd65a4538c46ac0a94c214310c7e44cbc9d06dd24fb56b14a','helpdesk','["integrator"]','2026-12-25 09:10:50.829583',NULL,NULL);
CREATE TABLE totals (
	metric TEXT NOT NULL, 
	day INTEGER NOT NULL, 
	rubric TEXT NOT NULL, 
	label TEXT NOT NULL, 
	lane INTEGER NOT NULL, 
	amount BIGINT NOT NULL, 
	CONSTRAINT pk_totals PRIMARY KEY (metric, day, rubric, label, lane)
)
 WITHOUT ROWID

;
INSERT INTO "totals" VALUES('approval',0,'test','approved',0,2);
INSERT INTO "totals" VALUES('approval',0,'test','requested',0,2);
INSERT INTO "totals" VALUES('approval',739975,'test','approved',0,2);
INSERT INTO "totals" VALUES('approval',739975,'test','requested',0,2);
INSERT INTO "totals" VALUES('approval_seconds',0,'test','-36',0,1);
INSERT INTO "totals" VALUES('approval_seconds',0,'test','-39',0,1);
INSERT INTO "totals" VALUES('approval_seconds',739975,'test','-36',0,1);
INSERT INTO "totals" VALUES('approval_seconds',739975,'test','-39',0,1);
INSERT INTO "totals" VALUES('calls',0,'replies','local',0,2);
INSERT INTO "totals" VALUES('calls',0,'test','local',0,54);
INSERT INTO "totals" VALUES('calls',739975,'replies','local',0,2);
INSERT INTO "totals" VALUES('calls',739975,'test','local',0,54);
INSERT INTO "totals" VALUES('closed',0,'audit','',0,1);
INSERT INTO "totals" VALUES('closed',0,'replies','',0,1);
INSERT INTO "totals" VALUES('closed',0,'test','',0,5);
INSERT INTO "totals" VALUES('closed',739975,'audit','',0,1);
INSERT INTO "totals" VALUES('closed',739975,'replies','',0,1);
INSERT INTO "totals" VALUES('closed',739975,'test','',0,5);
INSERT INTO "totals" VALUES('decision',0,'test','hold',0,1);
INSERT INTO "totals" VALUES('decision',0,'test','reject',0,0);
INSERT INTO "totals" VALUES('decision',739975,'test','hold',0,1);
INSERT INTO "totals" VALUES('decision',739975,'test','reject',0,0);
INSERT INTO "totals" VALUES('input_tokens',0,'replies','local',0,200);
INSERT INTO "totals" VALUES('input_tokens',0,'test','local',0,5100);
INSERT INTO "totals" VALUES('input_tokens',739975,'replies','local',0,200);
INSERT INTO "totals" VALUES('input_tokens',739975,'test','local',0,5100);
INSERT INTO "totals" VALUES('opened',0,'audit','f85e5ac873f9285a314787b8fd7f9508f2f72b119091e61a4c0b1dbf7142ee87',0,1);
INSERT INTO "totals" VALUES('opened',0,'replies','fa16691112612bccc8aeaf4364ea8a902b20c23b05ef6d85a97d711d6eac4a1c',0,1);
INSERT INTO "totals" VALUES('opened',0,'test','328ac5a42b7831cb37255130e47b71f68f6d706b6ff29c4363e3ac19089c4284',0,1);
INSERT INTO "totals" VALUES('opened',0,'test','9f618b5cc0790699436ee901cca0c5af302bfa2253c3600baf88e98f96957aae',0,1);
INSERT INTO "totals" VALUES('opened',0,'test','a159bdb2bc4c525135f4e25f5eb0e64dce018b2b2d71a537a6bd23e8855c9ccc',0,1);
INSERT INTO "totals" VALUES('opened',0,'test','d2ca0c071ae112462b3888e6d47ac7358f55af59c9ab5e10fcebcd5a35adfc58',0,1);
INSERT INTO "totals" VALUES('opened',0,'test','e0c778859ab24026e60dfcfad1298196d6d94cef1780587584833360c7c38d39',0,1);
INSERT INTO "totals" VALUES('opened',739975,'audit','f85e5ac873f9285a314787b8fd7f9508f2f72b119091e61a4c0b1dbf7142ee87',0,1);
INSERT INTO "totals" VALUES('opened',739975,'replies','fa16691112612bccc8aeaf4364ea8a902b20c23b05ef6d85a97d711d6eac4a1c',0,1);
INSERT INTO "totals" VALUES('opened',739975,'test','328ac5a42b7831cb37255130e47b71f68f6d706b6ff29c4363e3ac19089c4284',0,1);
INSERT INTO "totals" VALUES('opened',739975,'test','9f618b5cc0790699436ee901cca0c5af302bfa2253c3600baf88e98f96957aae',0,1);
INSERT INTO "totals" VALUES('opened',739975,'test','a159bdb2bc4c525135f4e25f5eb0e64dce018b2b2d71a537a6bd23e8855c9ccc',0,1);
INSERT INTO "totals" VALUES('opened',739975,'test','d2ca0c071ae112462b3888e6d47ac7358f55af59c9ab5e10fcebcd5a35adfc58',0,1);
INSERT INTO "totals" VALUES('opened',739975,'test','e0c778859ab24026e60dfcfad1298196d6d94cef1780587584833360c7c38d39',0,1);
INSERT INTO "totals" VALUES('outcome',0,'audit','complete',0,1);
INSERT INTO "totals" VALUES('outcome',0,'replies','incomplete',0,1);
INSERT INTO "totals" VALUES('outcome',0,'test','escalated',0,1);
INSERT INTO "totals" VALUES('outcome',0,'test','incomplete',0,4);
INSERT INTO "totals" VALUES('outcome',739975,'audit','complete',0,1);
INSERT INTO "totals" VALUES('outcome',739975,'replies','incomplete',0,1);
INSERT INTO "totals" VALUES('outcome',739975,'test','escalated',0,1);
INSERT INTO "totals" VALUES('outcome',739975,'test','incomplete',0,4);
INSERT INTO "totals" VALUES('output_tokens',0,'replies','local',0,40);
INSERT INTO "totals" VALUES('output_tokens',0,'test','local',0,1020);
INSERT INTO "totals" VALUES('output_tokens',739975,'replies','local',0,40);
INSERT INTO "totals" VALUES('output_tokens',739975,'test','local',0,1020);
INSERT INTO "totals" VALUES('receipt',0,'audit','priority/valid',0,2);
INSERT INTO "totals" VALUES('receipt',0,'audit','rule/valid',0,1);
INSERT INTO "totals" VALUES('receipt',0,'replies','rule/valid',0,1);
INSERT INTO "totals" VALUES('receipt',0,'test','model/valid',0,2);
INSERT INTO "totals" VALUES('receipt',0,'test','pinned/valid',0,2);
INSERT INTO "totals" VALUES('receipt',0,'test','priority/valid',0,47);
INSERT INTO "totals" VALUES('receipt',0,'test','rule/valid',0,4);
INSERT INTO "totals" VALUES('receipt',739975,'audit','priority/valid',0,2);
INSERT INTO "totals" VALUES('receipt',739975,'audit','rule/valid',0,1);
INSERT INTO "totals" VALUES('receipt',739975,'replies','rule/valid',0,1);
INSERT INTO "totals" VALUES('receipt',739975,'test','model/valid',0,2);
INSERT INTO "totals" VALUES('receipt',739975,'test','pinned/valid',0,2);
INSERT INTO "totals" VALUES('receipt',739975,'test','priority/valid',0,47);
INSERT INTO "totals" VALUES('receipt',739975,'test','rule/valid',0,4);
INSERT INTO "totals" VALUES('rejection',0,'test','awaiting',0,0);
INSERT INTO "totals" VALUES('rejection',0,'test','confirmed',0,0);
INSERT INTO "totals" VALUES('rejection',0,'test','overridden',0,1);
INSERT INTO "totals" VALUES('rejection',739975,'test','awaiting',0,0);
INSERT INTO "totals" VALUES('rejection',739975,'test','confirmed',0,0);
INSERT INTO "totals" VALUES('rejection',739975,'test','overridden',0,1);
INSERT INTO "totals" VALUES('stalled',0,'test','',0,0);
INSERT INTO "totals" VALUES('stalled',739975,'test','',0,0);
INSERT INTO "totals" VALUES('status',0,'audit','closed',0,1);
INSERT INTO "totals" VALUES('status',0,'audit','waiting',0,0);
INSERT INTO "totals" VALUES('status',0,'audit','working',0,0);
INSERT INTO "totals" VALUES('status',0,'replies','closed',0,1);
INSERT INTO "totals" VALUES('status',0,'replies','working',0,0);
INSERT INTO "totals" VALUES('status',0,'test','awaiting_approval',0,0);
INSERT INTO "totals" VALUES('status',0,'test','closed',0,5);
INSERT INTO "totals" VALUES('status',0,'test','waiting',0,0);
INSERT INTO "totals" VALUES('status',0,'test','working',0,0);
INSERT INTO "totals" VALUES('status',739975,'audit','closed',0,1);
INSERT INTO "totals" VALUES('status',739975,'audit','waiting',0,0);
INSERT INTO "totals" VALUES('status',739975,'audit','working',0,0);
INSERT INTO "totals" VALUES('status',739975,'replies','closed',0,1);
INSERT INTO "totals" VALUES('status',739975,'replies','working',0,0);
INSERT INTO "totals" VALUES('status',739975,'test','awaiting_approval',0,0);
INSERT INTO "totals" VALUES('status',739975,'test','closed',0,5);
INSERT INTO "totals" VALUES('status',739975,'test','waiting',0,0);
INSERT INTO "totals" VALUES('status',739975,'test','working',0,0);
CREATE TABLE versions (
	name TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	rubric TEXT NOT NULL, 
	source TEXT NOT NULL, 
	model TEXT, 
	instructions TEXT, 
	author TEXT NOT NULL, 
	note TEXT, 
	origin TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_versions PRIMARY KEY (name, number)
);
INSERT INTO "versions" VALUES('audit',1,'f85e5ac873f9285a314787b8fd7f9508f2f72b119091e61a4c0b1dbf7142ee87','{"name":"audit","title":null,"description":null,"criteria":[{"id":"config","text":"The config is given.","question":"config?","weight":1.0,"required":true,"must_have":false,"scored":true,"levels":{},"bar":null,"accept":[],"check":{"pattern":null,"schema":{"required":["tls"],"properties":{"tls":{"const":true}}}},"actions":{}},{"id":"phone","text":"The phone is given.","question":"phone?","weight":1.0,"required":true,"must_have":false,"scored":true,"levels":{},"bar":null,"accept":["declined"],"check":{"pattern":"555-\\d+","schema":null},"actions":{}},{"id":"ticket","text":"The ticket is given.","question":"ticket?","weight":1.0,"required":true,"must_have":false,"scored":true,"levels":{},"bar":null,"accept":["unavailable"],"check":{"pattern":"T-\\d+","schema":null},"actions":{}}],"variants":[],"opening_question":"To begin, could you tell me a little about your situation?","default_variant":null,"budget":{"questions":10,"per_criterion":2,"model_calls":null,"tokens":null,"tool_calls":10,"time":"14d"},"decision":null,"assessment":"together","wording":"drafted","ask_optional":false,"reminders":{"every":"2d","most":2},"fallback":{"assessment":"continue","selection":"first","gaps":"stop"},"selection":{"by":"priority","min_confidence":0.0,"max_age":"5m","menu_size":12},"approval":{"approvers":[],"expires":"1d","questions":false},"handoff":false,"retention":"1y","record":"locked"}','# Fictional.
name: audit
criteria:
  - id: config
    text: The config is given.
    question: config?
    check:
      schema:
        required:
          - tls
        properties:
          tls:
            const: true
  - id: phone
    text: The phone is given.
    question: phone?
    accept:
      - declined
    check:
      pattern: "555-\\d+"
  - id: ticket
    text: The ticket is given.
    question: ticket?
    accept:
      - unavailable
    check:
      pattern: T-\d+
',NULL,NULL,'Robin',NULL,'editor','2026-12-25 09:10:42.221446');
INSERT INTO "versions" VALUES('replies',1,'fa16691112612bccc8aeaf4364ea8a902b20c23b05ef6d85a97d711d6eac4a1c','{"name":"replies","title":null,"description":null,"criteria":[{"id":"tone","text":"The tone is given.","question":"tone?","weight":1.0,"required":true,"must_have":false,"scored":true,"levels":{"1":"Rude","5":"Kind"},"bar":null,"accept":[],"check":null,"actions":{}},{"id":"facts","text":"The facts is given.","question":"facts?","weight":1.0,"required":true,"must_have":false,"scored":true,"levels":{},"bar":null,"accept":[],"check":null,"actions":{}}],"variants":[],"opening_question":"To begin, could you tell me a little about your situation?","default_variant":null,"budget":{"questions":10,"per_criterion":2,"model_calls":null,"tokens":null,"tool_calls":10,"time":"14d"},"decision":null,"assessment":"together","wording":"drafted","ask_optional":false,"reminders":{"every":"2d","most":2},"fallback":{"assessment":"continue","selection":"first","gaps":"stop"},"selection":{"by":"priority","min_confidence":0.0,"max_age":"5m","menu_size":12},"approval":{"approvers":[],"expires":"1d","questions":false},"handoff":false,"retention":"1y","record":"locked"}','name: replies
criteria:
  - id: tone
    text: The tone is given.
    question: tone?
    levels:
      1: Rude
      5: Kind
  - id: facts
    text: The facts is given.
    question: facts?
',NULL,NULL,'Robin',NULL,'file','2026-12-25 09:10:48.590504');
CREATE INDEX ix_access_log_at_id ON access_log (at, id);
CREATE INDEX ix_access_log_case_id_at_id ON access_log (case_id, at, id);
CREATE INDEX ix_access_log_name_at_id ON access_log (name, at, id);
CREATE INDEX ix_cases_decision_opened_at_case_id ON cases (decision, opened_at, case_id);
CREATE INDEX ix_cases_inbox_since_case_id ON cases (inbox_since, case_id);
CREATE INDEX ix_cases_mode_opened_at_case_id ON cases (mode, opened_at, case_id);
CREATE INDEX ix_cases_needs_confirmation_opened_at_case_id ON cases (needs_confirmation, opened_at, case_id);
CREATE INDEX ix_cases_opened_at_case_id ON cases (opened_at, case_id);
CREATE INDEX ix_cases_outcome_opened_at_case_id ON cases (outcome, opened_at, case_id);
CREATE INDEX ix_cases_rubric_closed_at_case_id ON cases (rubric, closed_at, case_id);
CREATE INDEX ix_cases_rubric_opened_at_case_id ON cases (rubric, opened_at, case_id);
CREATE INDEX ix_cases_stalled_opened_at_case_id ON cases (stalled, opened_at, case_id);
CREATE INDEX ix_cases_status_opened_at_case_id ON cases (status, opened_at, case_id);
CREATE INDEX ix_cases_stream_opened_at_case_id ON cases (stream, opened_at, case_id);
CREATE INDEX ix_comparisons_name ON comparisons (name);
CREATE INDEX ix_failed_sends_at ON failed_sends (at);
CREATE INDEX ix_links_case_id ON links (case_id);
CREATE INDEX ix_suggestions_rubric ON suggestions (rubric);
CREATE INDEX ix_citations_case_id ON citations (case_id);
CREATE INDEX ix_promotions_name_id ON promotions (name, id);
CREATE INDEX ix_sessions_expires_at ON sessions (expires_at);
COMMIT;
