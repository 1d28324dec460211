BEGIN TRANSACTION;
CREATE TABLE orders(id integer,shop text);
INSERT INTO "orders" VALUES(1,'a');
INSERT INTO "orders" VALUES(2,'a');
INSERT INTO "orders" VALUES(3,'z');
CREATE TABLE shops(shop text);
INSERT INTO "shops" VALUES('a');
COMMIT;
