<!DOCTYPE order [<!ENTITY e "acme">]><order><customer>&e;</customer></order>
